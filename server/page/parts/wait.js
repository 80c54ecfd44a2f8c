// A call that waits, as a card on which it can be decided.

import { post, Refusal, route } from "../lib/api.js";
import { fill, focusOn, h, newId } from "../lib/dom.js";
import { announceChange } from "../lib/live.js";
import { moment } from "../lib/words.js";
import { notice, when } from "./basics.js";
import { decisions } from "./decide.js";
import { icon } from "./icons.js";
import { exact, prose } from "./text.js";
import { exactValue } from "./value.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { InboxItem, Me, Waiting } from "../lib/types.js" */
/** @typedef {ReturnType<typeof waitCard>} Card */

const KINDS = /** @type {const} */ ({
  approval: ["shield", "Needs approval"],
  input: ["question", "Question"],
  in_doubt: ["warning", "Outcome unknown"],
  timer: ["clock", "Waiting for a time"],
  event: ["signal", "Waiting for an event"],
});

const PERHAPS_APPLIED = "This has been settled, perhaps by your earlier try. The run's timeline says how.";

/** @param {Waiting} waiting */
export const isForPerson = ({ kind }) => kind !== "timer" && kind !== "event";

/**
 * What tells one wait from another, also of the same call.
 * @param {InboxItem} item
 */
export const keyOf = ({ run, waiting }) => JSON.stringify([run, waiting.id, waiting.kind, waiting.since]);

/**
 * @param {InboxItem} item With a `title`, the card also introduces its run.
 * @param {Me} me
 */
export function waitCard(item, me) {
  const { run, waiting, title } = item;
  const [picture, kind] = KINDS[waiting.kind];
  const [labelId, href] = [newId(), route`#/runs/${run}`];
  const details = h("div", {}, ["approval", "in_doubt"].includes(waiting.kind) && exactValue(waiting.args));
  const label = h(title ? "span" : "h2", { class: "kind", id: !title && labelId }, icon(picture), kind);
  const controls = h("div", "wait-controls");
  const element = h(
    "article",
    { class: `card wait stack ${waiting.kind}`, "aria-labelledby": labelId },
    h("div", "wait-head", label, h("span", "muted", when(waiting.since))),
    title &&
      h(
        "div",
        "stack tight",
        h("h2", { id: labelId }, h("a", { href }, prose(title))),
        item.task &&
          item.task !== title &&
          h("details", {}, h("summary", {}, "The whole task"), h("p", "reading", prose(item.task))),
        item.explanation && h("p", "reading muted", prose(item.explanation)),
      ),
    h("div", "stack tight", subject(item), details),
    controls,
  );
  let [isSending, wentUnanswered, isGone] = [false, false, false];

  /**
   * Ends the card's life. It keeps its height, so that the cards below stay where they are.
   * @param {"success" | "info" | "warning"} tone
   * @param {string} message
   * @param {boolean} takesFocus
   */
  function settle(tone, message, takesFocus) {
    const outcome = notice(tone, message, " ", title && h("a", { href }, "See the run"));
    element.style.minHeight = `${element.getBoundingClientRect().height}px`;
    element.classList.add("settled");
    fill(label, icon(picture), "No longer waiting");
    card.isOpen = false;
    const typed = tone === "success" || !card.isWorthKeeping ? null : controls.querySelector("form");
    typed?.querySelector(":scope > .actions")?.remove();
    fill(controls, typed, outcome);
    card.isWorthKeeping = Boolean(typed) || tone === "warning";
    if (takesFocus) focusOn(outcome);
  }

  /** @type {import("./decide.js").Decide} */
  async function decide(verb, fields, outcome) {
    const shown = {
      call: JSON.stringify(waiting.id),
      kind: JSON.stringify(waiting.kind),
      since: JSON.stringify(waiting.since),
    };
    if (isSending) return;
    isSending = true;
    try {
      await post(route`runs/${run}/${verb}`, verb === "events" ? fields : { ...fields, ...shown });
      settle("success", outcome, true);
      if (fields.args) fill(details, exactValue(fields.args));
      announceChange(run);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.isPassing && error.status !== 429 && verb !== "events") {
        wentUnanswered = true;
        if (isGone) return settle("warning", PERHAPS_APPLIED, true);
        throw new Error("The server did not confirm it. A decision counts only once, so it is safe to try again.");
      }
      if (error.name !== "NotWaiting" && error.name !== "UnknownRun" && !isGone) throw error;
      const lost = "Your decision was not applied: this had already been settled, or had expired.";
      settle("warning", wentUnanswered ? PERHAPS_APPLIED : lost, true);
    } finally {
      isSending = false;
    }
  }

  const card = {
    element,
    item,
    isOpen: true,
    /** It holds something typed, or says that a decision was lost. */
    isWorthKeeping: false,
    /** The server no longer lists the call. */
    close() {
      isGone = true;
      if (!card.isOpen || isSending) return;
      const why = isForPerson(waiting) ? "This was settled elsewhere, or has expired." : "The wait is over.";
      settle("info", wentUnanswered ? PERHAPS_APPLIED : why, controls.contains(document.activeElement));
    },
  };

  element.oninput = () => void (card.isWorthKeeping = true);
  fill(controls, decisions(item, me, decide));
  return card;
}

/**
 * What the call is, in words.
 * @param {InboxItem} item
 * @returns {Child[]}
 */
function subject({ waiting: { kind, tool, question, until, event, reason }, description }) {
  const name = h("code", "tool", exact(tool ?? ""));
  const about = description && h("p", "hint", prose(description));
  switch (kind) {
    case "approval":
      return [
        h("p", "call", "It wants to call ", name),
        about,
        until && h("p", "hint", "Unless someone decides, it is denied ", when(until), "."),
      ];
    case "in_doubt":
      return [
        h("p", "call", "The call to ", name, " may or may not have happened"),
        reason && h("p", "hint", "No outcome was recorded: ", prose(reason)),
      ];
    case "input":
      return [h("p", "reading question", prose(question?.prompt ?? ""))];
    case "timer":
      return [
        h(
          "p",
          {},
          tool ? name : "The run",
          " goes on by itself ",
          until ? [when(until), `, on ${moment(until)}.`] : "later.",
        ),
      ];
    case "event":
      return [
        h(
          "p",
          {},
          "The run goes on when ",
          h("code", "tool", exact(event ?? "")),
          " arrives",
          until ? [", or else ", when(until), "."] : ".",
        ),
      ];
  }
}
