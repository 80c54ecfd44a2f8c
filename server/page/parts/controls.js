// Labelled controls that each give one JSON value.

import { h, newId } from "../lib/dom.js";
import { pretty } from "../lib/json.js";
import { count } from "../lib/words.js";
import { Mistake } from "./form.js";
import { escapeHidden, exact, plain, prose } from "./text.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Json } from "../lib/json.js" */

/**
 * @typedef {object} Field
 * @property {HTMLElement} element
 * @property {() => boolean} isBlank
 * @property {() => Json} read Throws a `Mistake` if it cannot be used.
 */

/**
 * @typedef {object} Ask
 * @property {string} label
 * @property {string | null} [hint]
 * @property {boolean} [optional]
 * @property {boolean} [multiline]
 * @property {boolean} [mayBeEmpty] An empty text is an answer.
 * @property {Json} [initial]
 */

/** @typedef {{ name: string, value: Json }} Choice */

/** More choices than this go into a menu. */
const MOST_RADIOS = 7;

/** @param {Ask} ask */
const caption = ({ label, optional }) => [prose(label), optional && h("span", "optional", " (optional)")];

/**
 * @param {Ask} ask
 * @param {HTMLElement} control
 */
export function labelled(ask, control) {
  const hint = ask.hint && h("p", { class: "hint", id: newId() }, prose(ask.hint));
  control.id = newId();
  if (hint) control.setAttribute("aria-describedby", hint.id);
  return h("div", "field", h("label", { for: control.id }, caption(ask)), hint, control);
}

/**
 * @param {Ask} ask
 * @param {...(Child | Child[])} content
 */
export const grouped = (ask, ...content) =>
  h("fieldset", "field", h("legend", {}, caption(ask)), ask.hint && h("p", "hint", prose(ask.hint)), ...content);

/**
 * @param {Ask} ask
 * @param {HTMLInputElement | HTMLTextAreaElement} control
 * @param {string} text What it starts with.
 * @param {(text: string) => Json} convert
 * @returns {Field}
 */
function typed(ask, control, text, convert) {
  control.value = text;
  control.autocomplete = "off";
  const isBlank = () => control.value === "";
  function read() {
    if (isBlank() && !ask.mayBeEmpty) throw new Mistake(control, "Fill this in.");
    return convert(control.value);
  }
  return { element: labelled(ask, control), isBlank, read };
}

/**
 * @param {Ask} ask
 * @param {{ minLength?: number, maxLength?: number }} [limits]
 */
export function textField(ask, { minLength = 0, maxLength = Infinity } = {}) {
  /** @type {string} */
  const initial = JSON.parse(ask.initial ?? '""');
  const isLong = ask.multiline || initial.length > 60 || initial.includes("\n");
  const control = isLong ? h("textarea", { rows: 3 }) : h("input", { type: "text" });
  return typed({ ...ask, mayBeEmpty: ask.mayBeEmpty || ask.initial === '""' }, control, initial, (text) => {
    const { length } = [...text];
    if (length < minLength) throw new Mistake(control, `Write at least ${count(minLength, "character")}.`);
    if (length > maxLength) throw new Mistake(control, `Write at most ${count(maxLength, "character")}.`);
    return JSON.stringify(text);
  });
}

/**
 * The digits are sent as they are typed. A number input would round them, and change when the page is scrolled.
 * @param {Ask} ask
 * @param {{ isWhole: boolean, minimum?: number, maximum?: number }} limits
 */
export function numberField(ask, { isWhole, minimum = -Infinity, maximum = Infinity }) {
  const control = h("input", { type: "text", class: "short", inputmode: minimum >= 0 && isWhole && "numeric" });
  return typed(ask, control, ask.initial ?? "", (text) => {
    const [, sign, whole, rest = ""] =
      /^(?:\+|(-))?(?=\.?\d)0*(\d*)((?:\.\d+)?(?:e[+-]?\d+)?)$/i.exec(text.trim()) ?? [];
    if (whole === undefined || (isWhole && !Number.isInteger(Number(text)))) {
      throw new Mistake(control, isWhole ? "Write a whole number, such as 12." : "Write a number, such as 12 or 12.5.");
    }
    if (Number(text) < minimum) throw new Mistake(control, `The least is ${minimum}.`);
    if (Number(text) > maximum) throw new Mistake(control, `The most is ${maximum}.`);
    return `${sign ?? ""}${whole || "0"}${rest}`;
  });
}

/** @param {Ask} ask */
export function jsonField(ask) {
  const control = h("textarea", { class: "mono", rows: 3, spellcheck: "false", autocapitalize: "off" });
  const hint = ask.hint ?? "Write it as JSON. A text goes in double quotes.";
  return typed({ ...ask, hint, mayBeEmpty: false }, control, escapeHidden(pretty(ask.initial ?? "")), (text) => {
    try {
      JSON.parse(text);
    } catch (error) {
      throw new Mistake(control, `This is not JSON: ${/** @type {Error} */ (error).message}`);
    }
    return text.trim();
  });
}

/**
 * @param {Ask} ask
 * @param {Choice[]} choices
 * @returns {Field}
 */
export function choiceField(ask, choices) {
  const initial = choices.findIndex(({ value }) => value === ask.initial);
  // A radio button cannot be cleared again, which an optional choice needs.
  const menu =
    (ask.optional || choices.length > MOST_RADIOS) &&
    h(
      "select",
      {},
      h("option"),
      choices.map(({ name }, at) => h("option", { selected: at === initial }, plain(name))),
    );
  const [boxes, list] = checkables("radio", menu ? [] : choices, (at) => at === initial);
  const chosen = () => (menu ? menu.selectedIndex - 1 : boxes.findIndex((box) => box.checked));
  function read() {
    if (chosen() < 0) throw new Mistake(menu || boxes[0], "Choose one.");
    return choices[chosen()].value;
  }
  return { element: menu ? labelled(ask, menu) : grouped(ask, list), isBlank: () => chosen() < 0, read };
}

/**
 * @param {Ask} ask
 * @param {Choice[]} choices
 * @param {Json[]} initial
 * @returns {Field}
 */
export function checklistField(ask, choices, initial) {
  const [boxes, list] = checkables("checkbox", choices, (at) => initial.includes(choices[at].value));
  const chosen = () => choices.filter((_, at) => boxes[at].checked).map(({ value }) => value);
  return { element: grouped(ask, list), isBlank: () => chosen().length === 0, read: () => `[${chosen().join(",")}]` };
}

/**
 * @param {"radio" | "checkbox"} type
 * @param {Choice[]} choices
 * @param {(at: number) => boolean} isChecked
 * @returns {[HTMLInputElement[], HTMLElement]}
 */
function checkables(type, choices, isChecked) {
  const name = newId();
  const boxes = choices.map((_, at) => h("input", { type, name, checked: isChecked(at) }));
  return [
    boxes,
    h(
      "div",
      "choices",
      boxes.map((box, at) => h("label", {}, box, exact(choices[at].name))),
    ),
  ];
}

/**
 * What a field holds, or nothing if it is blank.
 * @param {Field} field
 */
export const given = (field) => (field.isBlank() ? undefined : field.read());
