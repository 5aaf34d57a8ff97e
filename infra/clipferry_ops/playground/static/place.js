// Which user and chat the page shows. The tab remembers them, so that a reload changes neither.

import { byId } from "./dom.js";

const KEY = "place";

export function restorePlace() {
  const { user = 0, chat = "private" } = JSON.parse(sessionStorage.getItem(KEY)) ?? {};
  byId("user").selectedIndex = user;
  byId("place").elements.chat.value = chat;
}

// The user is kept by position, since ids may change when the demo restarts.
export function rememberPlace() {
  const place = { user: byId("user").selectedIndex, chat: byId("place").elements.chat.value };
  sessionStorage.setItem(KEY, JSON.stringify(place));
}
