// Where a run stands: the calls that wait, or how it ended.

import { fill, focusOn, h, redraw } from "../../lib/dom.js";
import { steadily } from "../../lib/steady.js";
import { count, humanize } from "../../lib/words.js";
import { notice, panel, placeOf } from "../../parts/basics.js";
import { more, prose } from "../../parts/text.js";
import { value } from "../../parts/value.js";
import { keyOf, waitCard } from "../../parts/wait.js";

/** @import { Me, Run } from "../../lib/types.js" */
/** @import { Card } from "../../parts/wait.js" */

const CARDS_AT_ONCE = 10;

/** @param {Me} me */
export function nowPanel(me) {
  /** @type {Map<string, Card>} */
  const cards = new Map();
  const [list, rest, ending] = [h("div", "stack"), h("div"), h("div", "stack")];
  const element = h("div", "stack", list, rest, ending);
  let room = CARDS_AT_ONCE;

  /** @param {Run} run */
  function update(run) {
    const items = new Map(run.waiting.map((waiting) => ({ run: run.id, waiting })).map((item) => [keyOf(item), item]));
    for (const [key, card] of cards) if (!items.has(key)) card.close();
    steadily(element, () => {
      const hadFocus = element.contains(document.activeElement);
      // While any card can still be decided, the others stay, so that it does not move.
      if (run.status !== "running" && ![...cards.values()].some((card) => card.isOpen)) {
        for (const [key, card] of cards) {
          if (card.isWorthKeeping || items.has(key)) continue;
          card.element.remove();
          cards.delete(key);
        }
      }
      const unseen = [...items].filter(([key]) => !cards.has(key));
      for (const [key, item] of unseen.splice(0, Math.max(0, room - cards.size))) {
        const card = waitCard(item, me);
        cards.set(key, card);
        list.append(card.element);
      }
      const showMore = () => {
        room = cards.size + CARDS_AT_ONCE;
        update(run);
      };
      if (rest.contains(document.activeElement) === false)
        fill(rest, unseen.length > 0 && more(count(unseen.length, "more waiting call"), showMore));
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
      "Error",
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
