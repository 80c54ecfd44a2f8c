// Text from tools, models and scripts, with the characters that could hide or reorder something made visible.

import { h } from "../lib/dom.js";
import { count } from "../lib/words.js";

/** Controls, the marks that reorder a line, and halves of surrogate pairs. */
const STEERING = /(?![\n\t]|\r\n)[\p{Cc}\p{Cs}\u2028-\u202e\u2066-\u2069]/gu;

/** Those, all that has no shape of its own, and spaces that pass for the usual one. */
const HIDDEN = /(?![\n\t ])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufffc]/gu;

/** Characters that are drawn at first, and the most that one press of "Show more" adds. */
const [FIRST_PIECE, LARGEST_PIECE] = [3000, 48_000];

/** A mark costs as much to draw as this many characters, so a piece with many marks ends early. */
const CHARACTERS_PER_MARK = 150;

/** @param {string} text */
export const hasHidden = (text) => text.search(HIDDEN) >= 0;

/**
 * JSON with its hidden characters written as escapes, for where no mark can be drawn.
 * @param {string} json
 */
export function escapeHidden(json) {
  const escape = (/** @type {string} */ unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return json.replace(HIDDEN, (character) => character.split("").map(escape).join(""));
}

/**
 * For titles, options and drawings, which hold no elements.
 * @param {string} text
 */
export const plain = (text) => text.replace(STEERING, (character) => `[${codePoint(character)}]`);

/**
 * Text to read. Joiners and the like are left to do their work in emoji and in other scripts.
 * @param {string} text
 */
export const prose = (text) => inPieces(text, STEERING);

/**
 * Text to approve, in which nothing goes unseen.
 * @param {string} text
 */
export const exact = (text) => inPieces(text, HIDDEN);

/** @param {string} character */
const codePoint = (character) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;

/**
 * @param {string} text
 * @param {RegExp} marked
 */
function inPieces(text, marked) {
  const element = h("bdi", "text");
  let [shown, size] = [0, FIRST_PIECE];
  const showMore = () => {
    let end = Math.min(text.length, shown + size);
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    const piece = text.slice(shown, end);
    const marks = [...piece.matchAll(marked)];
    const [firstLeftOut] = marks.splice(size / CHARACTERS_PER_MARK);
    if (firstLeftOut) end = shown + firstLeftOut.index;
    let copied = 0;
    for (const { 0: character, index } of marks) {
      element.append(piece.slice(copied, index), h("mark", { title: "A hidden character" }, codePoint(character)));
      copied = index + character.length;
    }
    element.append(piece.slice(copied, end - shown));
    [shown, size] = [end, Math.min(size * 2, LARGEST_PIECE)];
    if (shown < text.length) element.append(more(`${count(text.length - shown, "more character")}`, showMore));
  };
  showMore();
  return element;
}

/**
 * A button that stands for what is not drawn yet. It hands the focus on to the one that takes its place.
 * @param {string} what
 * @param {() => void} show
 */
export function more(what, show) {
  const button = h("button", { type: "button", class: "more", onclick }, `Show ${what}`);
  function onclick() {
    const parent = /** @type {HTMLElement} */ (button.parentElement);
    button.remove();
    show();
    const next = parent.querySelector(":scope > .more");
    if (!next) parent.tabIndex = -1;
    (next instanceof HTMLElement ? next : parent).focus({ preventScroll: true });
  }
  return button;
}
