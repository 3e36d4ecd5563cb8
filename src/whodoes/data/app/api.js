// Calls to the server. A failure is an Error with the server's own line, and its `status`.
const UNREACHABLE = "The server does not answer. Check that whodoes serve is still running.";
const QUEUE_FULL = 429;

export const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
const failure = (status, body) =>
  Object.assign(new Error(status ? (body?.error ?? `The server answered ${status}.`) : UNREACHABLE), { status });

export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, values]) => [values].flat().map((value) => [key, value]));
  return `/api/${path}${pairs.length ? `?${new URLSearchParams(pairs)}` : ""}`;
}

// A full queue is waited out, unless the caller would rather hear of it.
export async function request(path, query, { patient = true, ...options } = {}) {
  for (;;) {
    const response = await fetch(address(path, query), options).catch((error) => {
      throw error.name === "AbortError" ? error : failure(0);
    });
    if (response.ok) return response;
    if (response.status !== QUEUE_FULL || !patient)
      throw failure(response.status, await response.json().catch(() => null));
    await pause(1);
  }
}

export const call = async (...parts) => (await request(...parts)).json();
export const picture = async (...parts) => createImageBitmap(await (await request(...parts)).blob());
// What is not removed now expires.
export const discard = (path) => request(path, {}, { method: "DELETE" }).catch(() => {});

// Unlike fetch, XMLHttpRequest tells how much has been sent.
export async function upload(path, file, signal, onShare = () => {}) {
  for (;;) {
    signal.throwIfAborted();
    const sending = new XMLHttpRequest();
    await new Promise((resolve) => {
      sending.open("POST", address(path, { name: file.name }));
      Object.assign(sending, { responseType: "json", onloadend: resolve });
      sending.upload.onprogress = ({ loaded, total }) => onShare(loaded / total);
      signal.onabort = () => sending.abort();
      sending.send(file);
    });
    if (sending.status === 201) return sending.response;
    signal.throwIfAborted();
    if (sending.status !== QUEUE_FULL) throw failure(sending.status, sending.response);
    await pause(1);
  }
}

// Only the latest of a series of tasks may finish: each call aborts the one before.
export function latest() {
  let control = null;
  return () => {
    control?.abort();
    control = new AbortController();
    return control.signal;
  };
}
