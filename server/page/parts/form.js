// A form that is sent once at a time, and says what is wrong with it.

import { fill, h } from "../lib/dom.js";
import { failure } from "./basics.js";

/** @import { Child } from "../lib/dom.js" */

/** How long a guarded form ignores presses: one that comes so soon was meant for what stood there before. */
const GUARD = 500;

/** Something that was typed cannot be used. */
export class Mistake extends Error {
  /**
   * @param {HTMLElement} control
   * @param {string} message
   */
  constructor(control, message) {
    super(message);
    this.control = control;
  }

  /** Says so beside the control, until that is changed. */
  show() {
    const field = this.control.closest(".field") ?? this.control;
    const note = h("p", { class: "mistake", role: "alert" }, this.message);
    field.append(note);
    this.control.ariaInvalid = "true";
    this.control.closest("details")?.setAttribute("open", "");
    this.control.focus();
    const clear = () => {
      note.remove();
      this.control.ariaInvalid = null;
    };
    field.addEventListener("input", clear, { once: true });
  }
}

/**
 * @param {object} parts
 * @param {Child | Child[]} [parts.fields]
 * @param {string} parts.action What the main button says.
 * @param {string} [parts.kind] Its look.
 * @param {Child | Child[]} [parts.others] The buttons beside it.
 * @param {string} [parts.progress] What is said while it is being sent.
 * @param {boolean} [parts.isGuarded] It can be sent with one press, and that cannot be taken back.
 * @param {() => Promise<unknown>} parts.submit
 */
export function form({ fields, action, kind = "primary", others, progress, isGuarded, submit }) {
  const main = h("button", { class: `button ${kind}`, "aria-disabled": isGuarded && "true" }, action);
  if (isGuarded) setTimeout(() => (main.ariaDisabled = null), GUARD);
  const status = h("span", { class: "muted", role: "status" });
  const problem = h("div", { role: "alert" });
  const element = h(
    "form",
    { class: "stack", novalidate: true, onsubmit, onkeydown },
    fields,
    h("div", "actions", main, others, status),
    problem,
  );

  /** @param {SubmitEvent} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (main.ariaDisabled) return;
    element.querySelectorAll(".mistake").forEach((note) => note.remove());
    fill(problem);
    // A button that is really disabled would drop the focus.
    main.ariaDisabled = "true";
    fill(status, progress);
    try {
      await submit();
    } catch (error) {
      if (error instanceof Mistake) error.show();
      else fill(problem, failure(error));
    }
    main.ariaDisabled = null;
    fill(status);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    // A key that is held down is no decision.
    if (event.key === "Enter" && event.repeat && !(event.target instanceof HTMLTextAreaElement)) event.preventDefault();
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target instanceof HTMLTextAreaElement)
      element.requestSubmit();
  }

  return element;
}

/**
 * Moves the focus to the first control inside an element.
 * @param {Element} element
 */
export function focusFirst(element) {
  /** @type {HTMLElement | null} */ (
    element.querySelector("input, textarea, select") ?? element.querySelector("button")
  )?.focus();
}
