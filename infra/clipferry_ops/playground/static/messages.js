// Keeps the bubbles in step with the chat. It touches only what changed, so a video plays on.

import { element } from "./dom.js";
import { link, renderText } from "./entities.js";
import { renderFile } from "./media.js";

const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export class MessageList {
  #container;
  #viewer;
  #bubbles = new Map();

  // The viewer has a `userId`, `isGroup`, the `bot`'s username, and the `actions` that a message offers.
  constructor(container, viewer) {
    this.#container = container;
    this.#viewer = viewer;
    container.replaceChildren();
  }

  show(messages) {
    const ids = new Set(messages.map(({ id }) => id));
    for (const [id, bubble] of this.#bubbles) {
      if (!ids.has(id)) {
        bubble.node.remove();
        this.#bubbles.delete(id);
      }
    }
    const last = messages.at(-1);
    if (last && !this.#bubbles.has(last.id) && this.#asksViewer(last)) this.#viewer.actions.offerReply(last);
    for (const message of messages) {
      if (!this.#bubbles.has(message.id)) {
        this.#bubbles.set(message.id, new Bubble(this.#viewer));
        this.#parentFor(message).append(this.#bubbles.get(message.id).node);
      }
      this.#bubbles.get(message.id).show(message);
    }
  }

  // In a group, a prompt is for the author of the message that it answers.
  #asksViewer({ asksForReply, quote }) {
    return asksForReply && (!this.#viewer.isGroup || quote?.authorId === this.#viewer.userId);
  }

  #parentFor({ albumId }) {
    if (!albumId) return this.#container;
    if (this.#container.lastChild?.albumId !== albumId) {
      this.#container.append(element("div", { className: "album", albumId }));
    }
    return this.#container.lastChild;
  }
}

class Bubble {
  #head = element("div", { className: "head" });
  #media = element("div", { className: "media" });
  #body = element("div", { className: "body" });
  #keyboard = element("div", { className: "keyboard" });
  #tools = element("div", { className: "tools" });
  #viewer;
  #message = {};
  node = element(
    "article",
    {},
    element("div", { className: "bubble" }, this.#head, this.#media, this.#body),
    this.#keyboard,
    this.#tools,
  );

  constructor(viewer) {
    this.#viewer = viewer;
  }

  show(message) {
    const before = this.#message;
    const changed = (...names) =>
      names.some((name) => JSON.stringify(message[name]) !== JSON.stringify(before[name]));
    this.#message = message;

    if (changed("id")) this.#showFrame();
    if (changed("file", "isSpoiler")) {
      this.#media.replaceChildren(...(message.file ? renderFile(message.file, message.isSpoiler) : []));
    }
    if (changed("text", "entities", "reaction", "isEdited")) this.#showBody();
    if (changed("keyboard")) this.#showKeyboard();
  }

  #showFrame() {
    const { authorId, author, viaBot, quote } = this.#message;
    const { userId, isGroup, actions } = this.#viewer;
    const isMine = authorId === userId;
    this.node.className = isMine ? "mine" : "theirs";
    const byline = [isGroup && !isMine && author, viaBot && `via @${viaBot}`].filter(Boolean).join(" ");
    if (byline) this.#head.append(element("div", { className: "author" }, byline));
    if (quote) {
      this.#head.append(element("div", { className: "quote" }, element("b", {}, quote.author), quote.text));
    }
    const tool = (label, act) => element("button", { onclick: () => act(this.#message) }, label);
    this.#tools.append(tool("Reply", actions.reply));
    if (isMine && !viaBot) this.#tools.append(tool("Edit", actions.edit));
    if (isMine) this.#tools.append(tool("Delete", actions.remove));
  }

  #showBody() {
    const { text, entities, reaction, isEdited, date } = this.#message;
    this.#body.replaceChildren(
      ...renderText(text, entities),
      ...(reaction ? [element("span", { className: "reaction" }, reaction)] : []),
      element("time", {}, isEdited && "edited ", CLOCK.format(date * 1000)),
    );
  }

  #showKeyboard() {
    // A menu is redrawn after each press, and a keyboard's user must not lose their place in it.
    const buttons = () => [...this.#keyboard.querySelectorAll("button")];
    const focused = buttons().indexOf(document.activeElement);
    const row = (keys) => element("div", {}, ...keys.map((key) => this.#renderKey(key)));
    this.#keyboard.replaceChildren(...this.#message.keyboard.map(row));
    buttons()[focused]?.focus();
  }

  #renderKey({ text, url, callback_data: data }) {
    const { bot, actions } = this.#viewer;
    const [address, parameter] = url?.split("?start=") ?? [];
    if (address === `https://t.me/${bot}` && parameter) {
      return element("button", { onclick: () => actions.start(parameter) }, `${text} ↗`);
    }
    if (url) return link(`${text} ↗`, url);
    const onclick = async ({ currentTarget: button }) => {
      button.ariaBusy = "true"; // Not disabled: a double tap is worth trying.
      await actions.press(this.#message, data);
      button.ariaBusy = "false";
    };
    return element("button", { onclick, disabled: !data }, text);
  }
}
