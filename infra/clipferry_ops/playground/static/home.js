// The switch for the home downloader, and the word beside it.

import { post } from "./api.js";
import { byId } from "./dom.js";
import { orToast } from "./toast.js";

let pending = 0;

export function showHome({ state, log }) {
  if (pending) return; // This news is older than the click, and would throw the switch back.
  byId("home").checked = state === "starting" || state === "online";
  const word = byId("home-state");
  if (word.dataset.state === state) return; // A screen reader would say it again.
  word.dataset.state = state;
  word.textContent = state === "failed" ? `It has stopped by itself. See ${log}` : state;
}

export async function switchHome(enabled) {
  pending += 1;
  const home = await orToast(post("home", { enabled }));
  pending -= 1;
  if (home) showHome(home);
}
