// Follows the server's event streams, across restarts.
//
// A browser allows six connections to one server, for all its tabs together. So only the tab that was used last keeps
// its streams open. The others connect now and then, read what they have missed, and hang up.

import { decode, Refusal, send } from "./api.js";

const RETRY = 1000;

/** The server sends something every 10 s. A longer silence is a dead connection. */
const SILENCE = 25_000;

/** How long a tab without the turn rests between two looks. */
const [REST_VISIBLE, REST_HIDDEN] = [3000, 30_000];

const tabs = new BroadcastChannel("planscript");
const turns = new EventTarget();
let claimedAt = 0;

/** @param {number} at When this tab took its turn, or 0 if it has lost it. */
function setTurn(at) {
  const hasChanged = !at !== !claimedAt;
  claimedAt = at;
  if (hasChanged) turns.dispatchEvent(new Event("change"));
}

function claim() {
  if (document.hidden) return setTurn(0);
  setTurn(Date.now() + Math.random());
  tabs.postMessage(claimedAt);
}

tabs.onmessage = ({ data }) => data > claimedAt && setTurn(0);
document.addEventListener("visibilitychange", claim);
for (const type of ["focus", "pointerdown", "keydown"]) addEventListener(type, () => claimedAt || claim());
claim();

/**
 * @param {string} path
 * @param {object} listener
 * @param {AbortSignal} listener.signal
 * @param {(event: any) => void} listener.onEvent
 * @param {() => void} [listener.onOpen]
 * @param {(refusal: Refusal) => void} [listener.onRefusal] Unless it is passing, the stream ends.
 */
export async function follow(path, { signal, onEvent, onOpen, onRefusal }) {
  /** @type {Record<string, string>} */
  const headers = {};
  while (!signal.aborted) {
    const [connection, hadTurn] = [new AbortController(), claimedAt > 0];
    const hangUp = () => connection.abort();
    signal.addEventListener("abort", hangUp, { signal: connection.signal });
    turns.addEventListener("change", hangUp, { signal: connection.signal });
    let timer = setTimeout(hangUp, SILENCE);
    try {
      const response = await send(hadTurn ? path : `${path}?until=now`, {
        headers,
        signal: connection.signal,
      });
      onOpen?.();
      const onData = () => {
        clearTimeout(timer);
        timer = setTimeout(hangUp, SILENCE);
      };
      await readEvents(response, onData, (id, data) => {
        if (id) headers["Last-Event-ID"] = id;
        if (data) onEvent(decode(data));
      });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (!connection.signal.aborted) onRefusal?.(error);
      if (!error.isPassing) return;
    } finally {
      clearTimeout(timer);
      hangUp();
    }
    if (claimedAt === 0) await rest(document.hidden ? REST_HIDDEN : REST_VISIBLE);
    else if (hadTurn) await rest(RETRY);
  }
}

/**
 * Waits, but not past a change of turn.
 * @param {number} millis
 */
function rest(millis) {
  const signal = AbortSignal.timeout(millis);
  return new Promise((resolve) => {
    signal.addEventListener("abort", resolve);
    turns.addEventListener("change", resolve, { signal });
  });
}

/**
 * Reads server-sent events until the connection ends. `EventSource` cannot send the token in a header.
 * @param {Response} response
 * @param {() => void} onData
 * @param {(id: string, data: string) => void} onEvent
 */
async function readEvents(response, onData, onEvent) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let [unfinished, id, data] = ["", "", ""];
  for (let chunk; (chunk = (await reader?.read().catch(() => null))?.value) !== undefined;) {
    const lines = chunk.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("id:")) id = line.slice(3).trim();
      if (line.startsWith("data:")) data += line.slice(5);
      if (line !== "") continue;
      onEvent(id, data);
      [id, data] = ["", ""];
    }
    onData();
  }
}

/** Tells views that a run has changed. The `detail` is its id, or `null` if any may have. */
const changes = new EventTarget();

/** @param {string | null} run */
export const announceChange = (run) => changes.dispatchEvent(new CustomEvent("change", { detail: run }));

/**
 * @param {AbortSignal} signal
 * @param {(run: string | null) => void} listen
 */
export function onChange(signal, listen) {
  changes.addEventListener("change", (event) => listen(/** @type {CustomEvent} */ (event).detail), { signal });
}

/**
 * Gives a function that asks for `work`. Requests that come close together share one go, slow work is done less
 * often, and work that met a passing refusal is done again.
 * @param {AbortSignal} signal
 * @param {number} pause The least time between two goes.
 * @param {() => unknown} work
 */
export function paced(signal, pause, work) {
  let [isWanted, isBusy] = [false, false];
  return async () => {
    isWanted = true;
    if (isBusy) return;
    for (isBusy = true; isWanted && !signal.aborted;) {
      isWanted = false;
      let until = pause;
      try {
        const start = performance.now();
        await work();
        until = Math.max(pause, 2 * (performance.now() - start));
      } catch (error) {
        if (!(error instanceof Refusal)) reportError(error);
        else if (error.isPassing) [isWanted, until] = [true, 2 * RETRY];
      }
      await new Promise((resolve) => setTimeout(resolve, until));
    }
    isBusy = false;
  };
}
