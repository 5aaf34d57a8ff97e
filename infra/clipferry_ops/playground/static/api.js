// The page's calls to its server.

const RECONNECT_MS = 1000;

async function call(path, options) {
  const response = await fetch(path, options);
  if (response.ok) return response.json();
  const body = await response.json().catch(() => ({}));
  throw new Error(body.error ?? response.statusText);
}

export function fetchSamples() {
  return call("/api/samples");
}

export function sendMessage(text) {
  return call("/api/messages", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ text }),
  });
}

// Yields the chat's messages after each change, and null while the server cannot be reached.
export async function* watchMessages() {
  let seen = "";
  while (true) {
    try {
      const { version, messages } = await call(`/api/messages?seen=${seen}`);
      seen = version;
      yield messages;
    } catch {
      seen = "";
      yield null;
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }
}
