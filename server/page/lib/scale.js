// A time axis on which days of waiting leave room for milliseconds of work.

/** @typedef {[start: number, end: number]} Span */

/** An idle time that is shorter is always drawn to scale. */
const NOTICEABLE = 1000;

/**
 * @param {Span[]} work When something was being done.
 * @param {Span} whole
 * @returns {{ at: (time: number) => number, breaks: Span[] }} Positions from 0 to 1, and those of the shortened times.
 */
export function timeScale(work, [start, end]) {
  /** @type {Span[]} */
  const idle = [];
  let reached = start;
  for (const [from, to] of [...work, [end, end]].sort((a, b) => a[0] - b[0])) {
    if (from - reached > NOTICEABLE) idle.push([reached, from]);
    reached = Math.max(reached, to);
  }
  const busy = Math.max(1, end - start - idle.reduce((sum, [from, to]) => sum + to - from, 0));
  const room = busy / Math.max(4, 2 * idle.length);
  const shortened = idle.filter(([from, to]) => to - from > room);

  /** @param {number} time */
  const distance = (time) =>
    shortened.reduce((sum, [from, to]) => {
      const inside = Math.min(Math.max(time - from, 0), to - from);
      return sum - inside + (inside / (to - from)) * room;
    }, time - start);
  const length = distance(end) || 1;
  /** @param {number} time */
  const at = (time) => Math.min(1, Math.max(0, distance(time) / length));
  return { at, breaks: shortened.map(([from, to]) => [at(from), at(to)]) };
}
