// Where a run stands: the calls that wait, or how it ended.

import { focusOn, h, redraw } from "../../lib/dom.js";
import { steadily } from "../../lib/steady.js";
import { count, humanize } from "../../lib/words.js";
import { notice, panel, placeOf } from "../../parts/basics.js";
import { more, prose } from "../../parts/text.js";
import { value } from "../../parts/value.js";
import { isForPerson, keyOf, waitCard } from "../../parts/wait.js";

/** @import { Me, Run, Tool } from "../../lib/types.js" */
/** @import { Card } from "../../parts/wait.js" */

const CARDS_AT_ONCE = 10;

/**
 * @param {Me} me
 * @param {Tool[]} tools
 */
export function nowPanel(me, tools) {
  /** @type {Map<string, Card>} */
  const cards = new Map();
  const [list, rest, ending] = [h("div", "stack"), h("div"), h("div", "stack")];
  const element = h("div", "stack", list, rest, ending);
  let room = CARDS_AT_ONCE;
  /** @type {Run} */
  let latest;

  function showMore() {
    room += CARDS_AT_ONCE;
    update(latest);
  }

  /** @param {Run} run */
  function update(run) {
    latest = run;
    const items = new Map(run.waiting.map((waiting) => ({ run: run.id, waiting })).map((item) => [keyOf(item), item]));
    for (const [key, card] of cards) if (!items.has(key)) card.close();
    steadily(element, () => {
      const hadFocus = element.contains(document.activeElement);
      const open = [...cards.values()].filter((card) => card.isOpen);
      // A settled card stays until something takes its place, and while a card that it would move can be decided.
      const isNeeded = run.status === "running" || open.some((card) => isForPerson(card.item.waiting));
      for (const [key, card] of cards) {
        if (card.isWorthKeeping || items.has(key) || (isNeeded && isForPerson(card.item.waiting))) continue;
        card.element.remove();
        cards.delete(key);
      }
      const unseen = [...items].filter(([key]) => !cards.has(key));
      for (const [key, item] of unseen.splice(0, Math.max(0, room - open.length))) {
        const tool = tools.find(({ path }) => path.join(".") === item.waiting.tool);
        const card = waitCard({ ...item, description: tool?.description, outputSchema: tool?.output }, me);
        cards.set(key, card);
        list.append(card.element);
      }
      redraw(rest, unseen.length, () => unseen.length > 0 && more(count(unseen.length, "more waiting call"), showMore));
      redraw(ending, [run.status, run.output, run.error, cards.size > 0], () => endingOf(run, cards.size > 0));
      if (hadFocus && !element.contains(document.activeElement)) focusOn(element);
    });
  }

  return { element, update };
}

/**
 * @param {Run} run
 * @param {boolean} hasCards
 */
function endingOf({ status, output, error, needsPlan }, hasCards) {
  if (status === "cancelled")
    return notice(
      "info",
      prose(humanize(error?.message ?? "Cancelled")),
      h("p", {}, "What it had already done stays done."),
    );
  if (error) {
    const where = placeOf(error);
    return panel(
      "What went wrong",
      notice(
        "danger",
        h("strong", {}, prose(error.name + (where && ` at ${where}`))),
        h("p", "reading", prose(error.message)),
      ),
    );
  }
  if (status === "completed")
    return panel("Result", output === "null" ? h("p", "muted", "It finished, and gave no result.") : value(output));
  if (status === "paused")
    return notice(
      "info",
      needsPlan
        ? "It has looked at what it needs, and waits for its next plan."
        : "It is paused. Nothing more happens until someone resumes it.",
    );
  return status === "running" && !hasCards && h("p", "card working", "Working on it…");
}
