// The page's calls to its server.

const RECONNECT_MS = 1000;
const ACTIVITY_MS = 500;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export async function call(name, options) {
  const response = await fetch(`/api/${name}`, options);
  if (response.ok) return response.json();
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? response.statusText);
}

export function post(name, body = {}, signal = null) {
  const headers = { "Content-Type": "application/json" };
  return call(name, { method: "POST", headers, body: JSON.stringify(body), signal });
}

// Yields a chat after each change, and null while the server cannot be reached.
export async function* watchChat(chatId, signal) {
  let seen = "";
  while (true) {
    const chat = await call(`chats/${chatId}?seen=${seen}`, { signal }).catch(() => null);
    if (signal.aborted) return;
    seen = chat?.version ?? "";
    yield chat;
    if (!chat) await pause(RECONNECT_MS);
  }
}

// Yields the queues' depths and the calls that are new. A hidden page asks for nothing.
// It ends once another run of the demo answers.
export async function* watchActivity(runId) {
  let after = 0;
  while (true) {
    const activity = !document.hidden && (await call(`activity?after=${after}`).catch(() => null));
    if (activity) {
      if (activity.runId !== runId) return;
      after = activity.calls.at(-1)?.number ?? after;
      yield activity;
    }
    await pause(ACTIVITY_MS);
  }
}
