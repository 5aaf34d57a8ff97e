// The message box: sends, replies and edits, and offers inline results after the bot's name.

import { post } from "./api.js";
import { byId, element } from "./dom.js";
import { orToast } from "./toast.js";

const TYPING_PAUSE_MS = 300;

export class Composer {
  #input = byId("text");
  #results = byId("results");
  #mention;
  #actor;
  #target = {}; // The message being answered, or the one being edited.
  #asking = new AbortController();

  // `actor` gives the chat and the user of the moment.
  constructor(botName, actor) {
    this.#mention = `@${botName} `;
    this.#actor = actor;
    this.#input.oninput = () => this.#suggest();
    byId("drop-target").onclick = () => this.#cancel();
    byId("composer").onkeydown = (event) => this.#onKey(event);
    byId("composer").onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
  }

  async send(text) {
    const { replyTo } = this.#target;
    const sent = await orToast(post("send", { ...this.#actor(), text, replyTo }));
    if (sent) this.#done();
    return sent;
  }

  replyTo({ id, author, text, file }) {
    this.#aim({ replyTo: id }, `Reply to ${author}: ${text || file.name}`);
    this.#input.focus();
  }

  edit({ id, text, entities }) {
    this.#aim({ editing: id }, "Edit message");
    const hide = (typed, { offset, length }) =>
      `${typed.slice(0, offset)}||${typed.slice(offset, offset + length)}||${typed.slice(offset + length)}`;
    this.#type(entities.filter(({ type }) => type === "spoiler").reduceRight(hide, text));
  }

  askInline(query) {
    this.reset();
    this.#type(this.#mention + query);
  }

  reset() {
    if (this.#target.editing) this.#input.value = "";
    this.#aim({}, "");
    this.#suggest();
  }

  get #query() {
    const typed = this.#input.value;
    const isInline = !this.#target.editing && typed.toLowerCase().startsWith(this.#mention);
    return isInline ? typed.slice(this.#mention.length).trim() : null;
  }

  #type(text) {
    this.#input.value = text;
    this.#input.focus();
    this.#suggest();
  }

  #aim(target, label) {
    this.#target = target;
    byId("target").hidden = !label;
    byId("target-label").textContent = label;
  }

  #done() {
    this.reset();
    byId("scroller").scrollTop = 0; // Its foot: the column is reversed.
  }

  #cancel() {
    if (this.#query !== null) this.#input.value = "";
    this.reset();
    this.#input.focus();
  }

  #onKey(event) {
    if (event.key === "Escape") this.#cancel();
    if (event.key === "ArrowUp") this.#results.querySelector("button")?.focus();
    if (event.key === "ArrowDown") this.#input.focus();
  }

  async #submit() {
    if (this.#query !== null) return this.#results.querySelector("button")?.click();
    const text = this.#input.value.trim();
    if (!text) return;
    this.#input.value = "";
    const message = this.#target.editing;
    const sent = await (message
      ? orToast(post("edit", { ...this.#actor(), message, text }))
      : this.send(text));
    if (!sent) this.#input.value ||= text;
    else if (message) this.reset();
  }

  async #suggest() {
    this.#asking.abort();
    const { signal } = (this.#asking = new AbortController());
    this.#results.replaceChildren();
    const text = this.#query;
    if (text === null) return;
    await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
    const answer = await orToast(post("inline", { ...this.#actor(), text }, signal));
    if (!answer || signal.aborted) return;
    const buttons = answer.results.map(({ title, description, caption, type }, index) =>
      element(
        "button",
        { type: "button", onclick: () => this.#choose(answer.query, index) },
        element("strong", {}, title ?? caption ?? type),
        element("span", {}, description),
      ),
    );
    this.#results.replaceChildren(...(buttons.length ? buttons : [element("p", {}, "No results")]));
  }

  async #choose(query, index) {
    this.#type("");
    if (await orToast(post("choose", { query, index }))) this.#done();
  }
}
