// Keeps the bubbles in step with the chat. It touches only what changed, so a video plays on.

import { element } from "./dom.js";
import { renderText } from "./entities.js";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export class MessageList {
  #container;
  #bubbles = new Map();

  constructor(container) {
    this.#container = container;
  }

  show(messages) {
    const ids = new Set(messages.map(({ id }) => id));
    for (const [id, bubble] of this.#bubbles) {
      if (!ids.has(id)) {
        bubble.node.remove();
        this.#bubbles.delete(id);
      }
    }
    for (const message of messages) {
      if (!this.#bubbles.has(message.id)) {
        this.#bubbles.set(message.id, new Bubble());
        this.#container.append(this.#bubbles.get(message.id).node);
      }
      this.#bubbles.get(message.id).show(message);
    }
  }
}

class Bubble {
  #quote = element("div", { className: "quote" });
  #media = element("div", { className: "media" });
  #body = element("div", { className: "body" });
  #shown;
  #fileUrl;
  node = element("article", {}, this.#quote, this.#media, this.#body);

  show(message) {
    const state = JSON.stringify(message);
    if (state === this.#shown) return;
    this.#shown = state;

    const { fromBot, quote, file, text, entities, reaction, date } = message;
    this.node.className = fromBot ? "bubble theirs" : "bubble mine";
    this.#quote.textContent = quote;
    if (file?.url !== this.#fileUrl) {
      this.#fileUrl = file?.url;
      this.#media.replaceChildren(...(file ? [renderFile(file)] : []));
    }
    const time = element("time", {}, reaction && `${reaction} `, CLOCK.format(date * 1000));
    this.#body.replaceChildren(...renderText(text, entities), time);
  }
}

function renderFile({ kind, url, thumbnailUrl, name, width, height }) {
  if (kind === "document") return element("a", { href: url, className: "document" }, name);
  if (kind === "audio") return element("audio", { src: url, controls: true });
  // As in Telegram, a video starts by itself without sound, and an animation loops with no bar.
  const video = element("video", {
    src: url,
    autoplay: true,
    muted: true,
    playsInline: true,
    controls: kind === "video",
    loop: kind === "animation",
  });
  if (thumbnailUrl) video.poster = thumbnailUrl;
  video.style.aspectRatio = `${width} / ${height}`;
  return video;
}
