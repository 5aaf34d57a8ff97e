// What goes on behind the chat: the queues' depths, and the bot's calls with their answers.

import { byId, element } from "./dom.js";

const MAX_CALLS = 200;

export function showQueues(queues) {
  // An empty dead-letter queue is the normal state, and not worth a row.
  const isDead = ({ name }) => name.endsWith("DeadLetters");
  const shown = queues.filter((queue) => !isDead(queue) || queue.waiting);
  const count = (number) => element("td", { className: number ? "busy" : "" }, String(number));
  const row = (queue) =>
    element(
      "tr",
      { className: isDead(queue) ? "refused" : "" },
      element("th", { scope: "row" }, queue.name.replace(/Queue$/, "")),
      count(queue.waiting + queue.delayed),
      count(queue.taken),
    );
  byId("queues").replaceChildren(...shown.map(row));
}

export function addCalls(calls, chatNames) {
  const list = byId("calls");
  for (const call of calls) list.prepend(renderCall(call, chatNames));
  while (list.children.length > MAX_CALLS) list.lastChild.remove();
}

function renderCall({ method, chatId, params, answer }, chatNames) {
  const outcome = answer?.ok ? "ok" : String(answer?.error_code ?? "dropped");
  const json = (value) => element("pre", {}, JSON.stringify(value, null, 2));
  return element(
    "details",
    {},
    element(
      "summary",
      {},
      element("code", {}, method),
      element("span", {}, chatNames.get(chatId)),
      element("b", { className: answer?.ok ? "ok" : "refused" }, outcome),
    ),
    element("h3", {}, "Request"),
    json(params),
    element("h3", {}, "Answer"),
    json(answer),
  );
}
