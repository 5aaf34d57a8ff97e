// Draws a text with Telegram's entities. Their offsets count UTF-16 units, as JavaScript does.

import { element } from "./dom.js";

const TAGS = {
  bold: "strong",
  code: "code",
  italic: "em",
  pre: "code",
  strikethrough: "s",
  underline: "u",
};

const isQuote = ({ type }) => type.endsWith("blockquote");

// A quote is one block, whatever it holds. Telegram lets no quote hold another.
export function renderText(text, entities) {
  const styles = entities.filter((entity) => !isQuote(entity));
  const nodes = [];
  let from = 0;
  for (const { type, offset, length } of entities.filter(isQuote)) {
    nodes.push(...renderSpan(text, styles, from, offset));
    from = offset + length;
    nodes.push(quote(renderSpan(text, styles, offset, from), type === "expandable_blockquote"));
    if (text[from] === "\n") from += 1; // The block ends its line already.
  }
  return [...nodes, ...renderSpan(text, styles, from, text.length)];
}

function quote(pieces, isFolded) {
  const onclick = ({ currentTarget: button }) => {
    const opens = button.ariaExpanded === "false";
    button.ariaExpanded = String(opens);
    button.textContent = opens ? "Show less" : "Show more";
  };
  const toggle = isFolded && element("button", { ariaExpanded: "false", onclick }, "Show more");
  return element("blockquote", {}, element("div", {}, ...pieces), toggle);
}

function renderSpan(text, entities, from, to) {
  // Entities nest and overlap, so cut at every edge and wrap each piece in all that cover it.
  const edges = entities.flatMap(({ offset, length }) => [offset, offset + length]);
  const inner = edges.filter((edge) => from < edge && edge < to);
  const cuts = [...new Set([from, ...inner, to])].sort((a, b) => a - b);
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
