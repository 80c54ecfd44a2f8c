// All that waits for a person. Cards stay where they are until the reader asks for a fresh list.

import { get, Refusal, route, withQuery } from "../lib/api.js";
import { fill, focusOn, h, redraw } from "../lib/dom.js";
import { onChange, paced } from "../lib/live.js";
import { steadily } from "../lib/steady.js";
import { count, number } from "../lib/words.js";
import { button, empty, pageHead, pageLinks } from "../parts/basics.js";
import { more } from "../parts/text.js";
import { keyOf, waitCard } from "../parts/wait.js";

/** @import { Inbox, InboxItem, Run, Visit } from "../lib/types.js" */
/** @import { Card } from "../parts/wait.js" */

const AT_ONCE = 20;

/** @param {Visit} visit */
export async function inboxView({ query, me, signal }) {
  const before = query.get("before");
  const path = withQuery("inbox", { before, limit: AT_ONCE });
  /** @type {Inbox} */
  let inbox = await get(path, signal);
  /** @type {Map<string, Card>} */
  const cards = new Map();
  /** The calls that waited when the list was last drawn. */
  let known = new Set();
  /** @type {Set<string | null>} */
  let changed = new Set();

  const [lead, list, rest, links] = [h("span"), h("div", "stack"), h("div"), h("div")];
  const renew = button("", () => (tidy(), focusOn(list)), "small");
  const unseen = () => inbox.items.filter((item) => !cards.has(keyOf(item)));

  /** @param {InboxItem} item */
  function add(item) {
    const card = waitCard(item, me);
    cards.set(keyOf(item), card);
    list.append(card.element);
  }

  function showMore() {
    unseen().slice(0, AT_ONCE).forEach(add);
    known = new Set(inbox.items.map(keyOf));
    const left = unseen().length;
    redraw(rest, [cards.size === 0, left], () =>
      cards.size === 0
        ? nothingWaits(Boolean(before), me.scopes.includes("run"))
        : left > 0 && more(count(left, "more call"), showMore),
    );
    drawHead();
  }

  /** Drops the settled cards. The open ones are kept, with what has been typed into them. */
  function tidy() {
    for (const [key, card] of cards) {
      if (card.isOpen) continue;
      card.element.remove();
      cards.delete(key);
    }
    const kept = [...list.children];
    showMore();
    list.append(...kept);
  }

  function drawHead() {
    const fresh = unseen().filter((item) => !known.has(keyOf(item))).length;
    const hasSettled = [...cards.values()].some((card) => !card.isOpen);
    fill(
      lead,
      inbox.total === 0
        ? "You are all caught up."
        : `${count(inbox.total, "call")} ${inbox.total === 1 ? "waits" : "wait"} for a decision.`,
    );
    renew.hidden = fresh === 0 && !hasSettled;
    renew.classList.toggle("primary", fresh > 0);
    fill(renew, fresh > 0 ? `Show ${number(fresh)} new` : "Clear settled");
    const older = inbox.next !== null && withQuery("#/inbox", { before: inbox.next });
    steadily(links, () => redraw(links, older, () => pageLinks(before && "#/inbox", older)));
  }

  /**
   * Of the calls that are missing from the page, those that still wait: newer ones may have pushed them off it.
   * @param {string} id
   */
  async function stillWaiting(id) {
    /** @type {Run | null} */
    const run = await get(route`runs/${id}`, signal).catch((error) =>
      error instanceof Refusal && error.status === 404 ? null : Promise.reject(error),
    );
    return run?.waiting.map((waiting) => keyOf({ run: id, waiting })) ?? [];
  }

  const refresh = paced(signal, 1000, async () => {
    const suspects = changed;
    changed = new Set();
    try {
      inbox = await get(path, signal);
      const listed = new Set(inbox.items.map(keyOf));
      for (const [key, card] of cards) {
        if (!card.isOpen || listed.has(key)) continue;
        const mayHaveChanged = suspects.has(null) || suspects.has(card.item.run);
        if (inbox.next === null || (mayHaveChanged && !(await stillWaiting(card.item.run)).includes(key))) card.close();
      }
    } catch (error) {
      changed.add(null);
      throw error;
    }
    drawHead();
    if (![...cards.values()].some((card) => card.isOpen)) steadily(rest, showMore);
  });

  showMore();
  onChange(signal, (run) => {
    changed.add(run);
    refresh();
  });
  return h("div", "page", pageHead("Inbox", lead, renew), list, rest, links);
}

/** @type {(isOlder: boolean, mayRun: boolean) => HTMLElement} */
function nothingWaits(isOlder, mayRun) {
  if (isOlder) return empty("inbox", "Nothing older waits", "All that was on this page has been settled.");
  const start = mayRun && h("a", { class: "button", href: "#/new" }, "Start a task");
  return empty(
    "inbox",
    "Nothing waits for you",
    "When a run needs an approval or an answer, it appears here by itself.",
    start,
  );
}
