// One line over the chat, for a button's answer or an error.

import { byId } from "./dom.js";

const SHOWN_MS = 5000;
let timer;

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(timer);
  timer = setTimeout(() => (byId("toast").textContent = ""), SHOWN_MS);
}

// What a request gives, or null once its error has been shown.
export function orToast(request) {
  return request.catch((error) => {
    if (error.name !== "AbortError") toast(error.message);
    return null;
  });
}
