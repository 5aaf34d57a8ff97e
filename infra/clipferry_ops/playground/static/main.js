// Wires the page's parts together.

import { fetchSamples, sendMessage, watchMessages } from "./api.js";
import { element } from "./dom.js";
import { MessageList } from "./messages.js";

const byId = (id) => document.getElementById(id);

async function send(text) {
  try {
    await sendMessage(text);
  } catch (error) {
    byId("error").textContent = `Not sent. ${error.message}`;
    return false;
  }
  byId("error").textContent = "";
  document.querySelector(".scroller").scrollTop = 0; // Its foot: the column is reversed.
  return true;
}

function sampleButton({ label, hint, url }) {
  const onclick = () => send(url);
  return element("button", { onclick }, element("strong", {}, label), element("span", {}, hint));
}

byId("composer").addEventListener("submit", async (event) => {
  event.preventDefault();
  const input = byId("text");
  const text = input.value.trim();
  input.value = "";
  if (text && !(await send(text))) input.value ||= text;
});

byId("messages").addEventListener("click", ({ target }) => {
  const command = target.closest(".command");
  if (command) send(command.value);
});

byId("samples").append(...(await fetchSamples()).map(sampleButton));

const list = new MessageList(byId("messages"));
for await (const messages of watchMessages()) {
  byId("status").textContent = messages ? "bot" : "connecting…";
  if (messages) list.show(messages);
}
