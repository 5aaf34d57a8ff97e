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
  #start;
  #target = {}; // The message being answered, or the one being edited.
  #asking = new AbortController();

  // `actor` gives the chat and the user of the moment. `start` starts the bot with a parameter.
  constructor(botName, actor, start) {
    this.#mention = `@${botName} `;
    this.#actor = actor;
    this.#start = start;
    this.#input.oninput = () => this.#suggest();
    byId("drop-target").onclick = () => this.#cancel();
    byId("composer").onkeydown = (event) => this.#onKey(event);
    byId("composer").onsubmit = (event) => {
      event.preventDefault();
      this.#submit();
    };
  }

  async send(text) {
    const target = this.#target;
    const sent = await orToast(post("send", { ...this.#actor(), text, replyTo: target.replyTo }));
    if (sent && target === this.#target) this.#done(); // The bot may already have asked for a reply.
    return sent;
  }

  replyTo({ id, author, summary }) {
    this.#aim({ replyTo: id }, `Reply to ${author}: ${summary}`);
    this.#input.focus();
  }

  // The bot asks for a reply, which must not replace one that the user has begun, or an edit.
  offerReply(message) {
    if (!this.#target.replyTo && !this.#target.editing) this.replyTo(message);
  }

  edit({ id, text, entities }) {
    this.#aim({ editing: id }, "Edit message");
    const hide = (typed, { offset, length }) =>
      `${typed.slice(0, offset)}||${typed.slice(offset, offset + length)}||${typed.slice(offset + length)}`;
    this.type(entities.filter(({ type }) => type === "spoiler").reduceRight(hide, text));
  }

  askInline(query) {
    this.reset();
    this.type(this.#mention + query);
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

  type(text) {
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
    const result = this.#results.querySelector(".result");
    if (result) return result.click();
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
        { type: "button", className: "result", onclick: () => this.#choose(answer.query, index) },
        element("strong", {}, title ?? caption ?? type),
        element("span", {}, description),
      ),
    );
    if (answer.hint) buttons.unshift(this.#hintButton(answer.hint));
    this.#results.replaceChildren(...(buttons.length ? buttons : [element("p", {}, "No results")]));
  }

  #hintButton({ text, start_parameter: parameter }) {
    const onclick = () => {
      this.type("");
      this.#start(parameter);
    };
    return element("button", { type: "button", onclick }, element("strong", {}, text));
  }

  async #choose(query, index) {
    this.type("");
    if (await orToast(post("choose", { query, index }))) this.#done();
  }
}
