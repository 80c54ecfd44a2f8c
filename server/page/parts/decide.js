// The ways in which each kind of wait can be ended.

import { fill, h } from "../lib/dom.js";
import { button } from "./basics.js";
import { given, jsonField, textField } from "./controls.js";
import { focusFirst, form } from "./form.js";
import { schemaField, schemaOf } from "./schema.js";

/** @import { Json } from "../lib/json.js" */
/** @import { InboxItem, Me } from "../lib/types.js" */

/**
 * @callback Decide
 * @param {"approve" | "deny" | "answer" | "events"} verb
 * @param {Record<string, Json | undefined>} fields
 * @param {string} outcome What to say once it is done.
 * @returns {Promise<void>}
 */

/** @typedef {Omit<Parameters<typeof form>[0], "others">} Way */
/** @typedef {(way: () => Way) => (event?: Event) => void} Open Gives what a button does to open a way. */

/** A text box that holds more is too slow to type in. */
const MOST_TO_EDIT = 200_000;

/**
 * @param {InboxItem} item
 * @param {Me} me
 * @param {Decide} decide
 */
export function decisions(item, me, decide) {
  const { kind, event } = item.waiting;
  if (kind === "timer" || (kind === "event" && !me.scopes.includes("send"))) return null;
  if (kind !== "event" && !me.scopes.includes("approve"))
    return h("p", "hint", "Someone who may approve has to decide this.");

  const element = h("div");
  /** @type {Open} */
  const open = (way) => (event) => {
    const goBack = () => {
      fill(element, first);
      /** @type {HTMLElement | undefined} */ (event?.target)?.closest("button")?.focus();
    };
    const opened = form({ ...way(), others: button("Back", goBack, "quiet") });
    opened.addEventListener("keydown", ({ key }) => key === "Escape" && goBack());
    focusFirst(fill(element, opened));
  };
  const first =
    kind === "event"
      ? button(
          "Send it now",
          open(() => sending(event ?? "", decide)),
        )
      : { approval, input: question, in_doubt: doubt }[kind](item, decide, open);
  return fill(element, first);
}

/** @type {(item: InboxItem, decide: Decide, open: Open) => HTMLElement} */
function approval({ waiting: { args } }, decide, open) {
  function editing() {
    const field = schemaField(schemaOf(args), { label: "Send these details instead", initial: args });
    const submit = () => decide("approve", { args: field.read() }, "Approved with your changes.");
    return { fields: field.element, action: "Approve with changes", submit };
  }
  const others = [
    args.length <= MOST_TO_EDIT && button("Edit", open(editing)),
    button(
      "Deny",
      open(() => denying("Deny", "Denied.", decide)),
    ),
  ];
  return form({ action: "Approve", others, isGuarded: true, submit: () => decide("approve", {}, "Approved.") });
}

/** @type {(item: InboxItem, decide: Decide, open: Open) => HTMLElement} */
function question({ waiting: { question } }, decide, open) {
  const field = schemaField(question?.schema ?? "{}", {
    label: "Your answer",
    multiline: question?.multiline,
    mayBeEmpty: true,
  });
  return form({
    fields: field.element,
    action: "Send answer",
    isGuarded: true,
    others: button(
      "Decline",
      open(() => denying("Decline to answer", "Declined.", decide)),
    ),
    submit: () => decide("answer", { value: field.read() }, "Answer sent."),
  });
}

/** @type {(item: InboxItem, decide: Decide, open: Open) => HTMLElement} */
function doubt({ outputSchema = "null" }, decide, open) {
  function happened() {
    const hint = "What the tool would have answered. The run goes on with it.";
    const field =
      outputSchema === "null"
        ? jsonField({ label: "Its result", hint: `${hint} Write it as JSON, or leave null.`, initial: "null" })
        : schemaField(outputSchema, { label: "Its result", hint });
    return {
      fields: field.element,
      action: "Record as done",
      isGuarded: true,
      submit: () => decide("answer", { value: field.read() }, "Recorded as done."),
    };
  }
  const again = () => ({
    fields: h("p", {}, "If the first call did go through, this makes it happen twice."),
    action: "Send it again",
    isGuarded: true,
    submit: () => decide("approve", {}, "Sent again."),
  });
  /** @type {(title: string, meaning: string, way: () => Way) => HTMLElement} */
  const option = (title, meaning, way) =>
    button([h("strong", {}, title), h("span", "hint", meaning)], open(way), "option");
  return h(
    "div",
    "stack tight",
    h("p", {}, "Look in the other system, then say what you found."),
    h(
      "div",
      "options",
      option("It happened", "Give its result. Nothing is sent again.", happened),
      option("It did not happen", "Send the same call again.", again),
      option("Give up on it", "The call fails. Nothing is sent or undone.", () =>
        denying("Give up", "Given up.", decide),
      ),
    ),
  );
}

/** @type {(action: string, outcome: string, decide: Decide) => Way} */
function denying(action, outcome, decide) {
  const reason = textField({ label: "Reason", hint: "The run is told why, and its history keeps it.", optional: true });
  return {
    fields: reason.element,
    action,
    kind: "danger",
    submit: () => decide("deny", { reason: given(reason) }, outcome),
  };
}

/** @type {(event: string, decide: Decide) => Way} */
function sending(event, decide) {
  const payload = jsonField({ label: "What it carries", optional: true });
  const submit = () => decide("events", { name: JSON.stringify(event), payload: given(payload) }, "Event sent.");
  return { fields: payload.element, action: "Send event", submit };
}
