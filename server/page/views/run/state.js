// A run's variables and its log.

import { get, route } from "../../lib/api.js";
import { fill, h, redraw } from "../../lib/dom.js";
import { paced } from "../../lib/live.js";
import { steadily } from "../../lib/steady.js";
import { failure } from "../../parts/basics.js";
import { pager } from "../../parts/pager.js";
import { prose } from "../../parts/text.js";
import { value } from "../../parts/value.js";

/** @import { Variable } from "../../lib/types.js" */

/**
 * The server replays the run to find them, so they are asked for only while they are shown.
 * @param {string} run
 * @param {AbortSignal} signal
 */
export function variablesPanel(run, signal) {
  const [list, note] = [h("dl", "variables"), h("div", "muted", "Loading…")];
  const element = h("div", "padded", list, note);
  /** @type {Map<string, HTMLElement>} */
  const cells = new Map();

  /** @param {Variable[]} variables */
  function draw(variables) {
    fill(note, variables.length === 0 && "There are no variables to show.");
    for (const variable of variables) {
      const cell = cells.get(variable.name) ?? h("dd");
      if (!cells.has(variable.name)) list.append(h("div", {}, h("dt", {}, h("code", {}, prose(variable.name))), cell));
      cells.set(variable.name, cell);
      if (cell.contains(document.activeElement)) continue;
      redraw(cell, variable, () =>
        fitsJson(variable) ? value(variable.value) : h("pre", {}, prose(variable.preview)),
      );
    }
  }

  const refresh = paced(signal, 1000, async () => {
    if (element.hidden) return;
    try {
      const { variables } = await get(route`runs/${run}/variables`, signal);
      steadily(element, () => draw(variables));
    } catch (error) {
      fill(note, failure(error));
      throw error;
    }
  });
  return { element, refresh };
}

/**
 * JSON would show a `Map` as empty, and `NaN` as `null`.
 * @param {Variable} variable
 */
const fitsJson = ({ value, shape, preview }) =>
  value !== "null" &&
  !/\b(Map|Set|Function|RegExp|Promise|Error|undefined)\b/.test(shape) &&
  !/\b(NaN|Infinity)\b/.test(preview);

export function logPanel() {
  /** @type {string[]} */
  const lines = [];
  const pages = pager(200, update);
  const [list, note] = [h("ol", "log"), h("p", "muted", "Nothing has been logged.")];
  /** @type {string[]} */
  let shown = [];

  function update() {
    const next = pages.slice(lines);
    const kept = shown.every((line, at) => line === next[at]) ? shown.length : 0;
    if (kept === 0) fill(list);
    list.append(...next.slice(kept).map((line) => h("li", {}, prose(line))));
    [shown, note.hidden] = [next, lines.length > 0];
  }

  return { element: h("div", "padded", pages.element, list, note), lines, update };
}
