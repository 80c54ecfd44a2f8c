// Draws a JSON value as labelled rows. A large one is drawn in parts, and a button says what is left.

import { fill, h } from "../lib/dom.js";
import { isNested, kindOf, members, pretty, strings } from "../lib/json.js";
import { count } from "../lib/words.js";
import { notice } from "./basics.js";
import { exact, hasHidden, more, prose } from "./text.js";

/** @import { Json } from "../lib/json.js" */
/** @typedef {{ rows: number, text: (text: string) => HTMLElement }} Pen How many inner rows are left, and how text is drawn. */

const ROWS_AT_ONCE = 100;
const LEVELS_AT_ONCE = 6;

/** Larger values are offered as a file instead of as JSON text. */
const LARGE = 100_000;

/**
 * A call's arguments, with a warning if anything in them is hidden.
 * @param {Json} json
 */
export function exactValue(json) {
  const warning = "These details contain hidden characters, marked in red. They can disguise a text.";
  return h("div", "exact stack tight", holdsHidden(json) && notice("warning", warning), framed(json, exact));
}

/**
 * A result. A text alone is shown as it reads.
 * @param {Json} json
 */
export function value(json) {
  return kindOf(json) === "string" && json !== '""' ? h("p", "reading", prose(JSON.parse(json))) : framed(json, prose);
}

/** @param {Json} json */
function holdsHidden(json) {
  for (const text of strings(json)) if (hasHidden(text)) return true;
  return false;
}

/**
 * @param {Json} json
 * @param {Pen["text"]} text
 */
function framed(json, text) {
  const rows = draw(json, { rows: ROWS_AT_ONCE, text }, 0);
  const body = h("div", "value-body", rows);
  const toggle = h("button", { type: "button", class: "link", "aria-pressed": "false", onclick: flip }, "JSON");
  function flip() {
    toggle.ariaPressed = String(rows.isConnected);
    fill(body, rows.isConnected ? h("pre", {}, text(pretty(json))) : rows);
  }
  function download() {
    const href = URL.createObjectURL(new Blob([json], { type: "application/json" }));
    h("a", { href, download: "value.json" }).click();
    URL.revokeObjectURL(href);
  }
  const save = h("button", { type: "button", class: "link", onclick: download }, "Download");
  return h("div", "value", body, json.length > LARGE ? save : isNested(json) && toggle);
}

/**
 * @param {Json} json
 * @param {Pen} pen
 * @param {number} level
 * @returns {HTMLElement}
 */
function draw(json, pen, level) {
  const kind = kindOf(json);
  if (kind === "string") return h("span", "string", pen.text(JSON.parse(json)));
  if (!isNested(json)) return h("span", "literal", pen.text(json));

  let left = 0;
  for (const counted = members(json); !counted.next().done;) left++;
  if (left === 0) return h("span", "muted", kind === "array" ? "Empty list" : "No fields");

  const list = h(kind === "array" ? "ol" : "dl", "rows");
  const element = h("div", "nested", list);
  const rest = members(json);
  /** @type {(pen: Pen, level: number) => void} */
  const addRows = (pen, level) => {
    // The outermost rows have room of their own, so that a long list in one does not fold its neighbours away.
    const room = level === 0 ? { rows: ROWS_AT_ONCE } : pen;
    for (; left > 0 && room.rows > 0 && level < LEVELS_AT_ONCE; left--) {
      room.rows--;
      const [key, member] = rest.next().value;
      const shown = draw(member, pen, level + 1);
      list.append(key === null ? h("li", {}, shown) : h("div", {}, h("dt", {}, pen.text(key)), h("dd", {}, shown)));
    }
    const what = count(left, kind === "array" ? "more item" : "more field");
    if (left > 0) element.append(more(what, () => addRows({ ...pen, rows: 5 * ROWS_AT_ONCE }, 0)));
  };
  addRows(pen, level);
  return element;
}
