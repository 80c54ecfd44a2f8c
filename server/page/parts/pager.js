// Shows a long list that is all in memory, one page at a time.

import { fill, h } from "../lib/dom.js";
import { number } from "../lib/words.js";
import { icon } from "./icons.js";

/**
 * @param {number} size Of a page.
 * @param {() => void} onTurn
 */
export function pager(size, onTurn) {
  let [page, last] = [0, 0];
  const range = h("span", "muted");
  /** @type {(picture: import("./icons.js").Icon, label: string, to: () => number) => HTMLElement} */
  const turner = (picture, label, to) => {
    const onclick = () => {
      page = Math.max(0, to());
      onTurn();
    };
    return h("button", { type: "button", class: "button quiet square", "aria-label": label, onclick }, icon(picture));
  };
  const back = [turner("first", "First page", () => 0), turner("back", "Previous page", () => page - 1)];
  const forth = [turner("next", "Next page", () => page + 1), turner("last", "Last page", () => last)];
  const element = h("div", { class: "pager", hidden: true }, range, back, forth);

  /**
   * @template T
   * @param {T[]} items
   */
  function slice(items) {
    last = Math.max(0, Math.ceil(items.length / size) - 1);
    page = Math.min(page, last);
    element.hidden = last === 0;
    back.forEach((button) => (button.ariaDisabled = String(page === 0)));
    forth.forEach((button) => (button.ariaDisabled = String(page === last)));
    const shown = items.slice(page * size, (page + 1) * size);
    fill(range, `${number(page * size + 1)}–${number(page * size + shown.length)} of ${number(items.length)}`);
    return shown;
  }
  return { element, slice };
}
