// Draws a text with Telegram's entities. Their offsets count UTF-16 units, as JavaScript does.

import { element } from "./dom.js";

const TAGS = {
  blockquote: "q",
  bold: "strong",
  code: "code",
  italic: "em",
  pre: "code",
  strikethrough: "s",
  underline: "u",
};

export function renderText(text, entities) {
  // Entities nest and overlap, so cut at every edge and wrap each piece in all that cover it.
  const edges = entities.flatMap(({ offset, length }) => [offset, offset + length]);
  const cuts = [...new Set([0, ...edges, text.length])].sort((a, b) => a - b);
  return cuts.slice(0, -1).map((start, index) =>
    entities
      .filter(({ offset, length }) => offset <= start && start < offset + length)
      .reduce((piece, entity) => wrap(piece, entity, text), text.slice(start, cuts[index + 1])),
  );
}

function wrap(piece, { type, offset, length, url }, text) {
  const covered = text.slice(offset, offset + length);
  switch (type) {
    case "url":
      return link(piece, covered);
    case "text_link":
      return link(piece, url);
    case "bot_command":
      return element("button", { className: "command", value: covered }, piece);
    case "spoiler":
      return element("span", { className: "spoiler", tabIndex: 0 }, piece);
    default:
      return element(TAGS[type] ?? "span", {}, piece);
  }
}

export function link(piece, url) {
  // Whatever the text holds, the scheme is the web's: "javascript:" cannot get through.
  const href = /^https?:\/\//i.test(url) ? url : `https://${url}`;
  return element("a", { href, target: "_blank", rel: "noreferrer" }, piece);
}
