// The list of runs, with a search and a filter.

import { get, route, withQuery } from "../lib/api.js";
import { fill, h, redraw } from "../lib/dom.js";
import { onChange, paced } from "../lib/live.js";
import { steadily } from "../lib/steady.js";
import { count } from "../lib/words.js";
import { announce, empty, failure, pageHead, pageLinks, statusBadge, STATUSES, when } from "../parts/basics.js";
import { icon } from "../parts/icons.js";
import { prose } from "../parts/text.js";

/** @import { Runs, Visit } from "../lib/types.js" */

const PAGE = 25;

/** @param {Visit} visit */
export async function runsView({ query, me, signal }) {
  let filter = { q: query.get("q") ?? "", status: query.get("status") ?? "", before: query.get("before") };
  /** @returns {Promise<Runs>} */
  const load = () => get(withQuery("runs", { ...filter, limit: PAGE }), signal);

  const search = h("input", {
    type: "search",
    placeholder: "Search runs",
    "aria-label": "Search runs",
    value: filter.q,
  });
  const statuses = Object.entries({ "": "All", ...STATUSES }).map(([value, name]) =>
    h("label", {}, h("input", { type: "radio", name: "status", value, checked: value === filter.status }), name),
  );
  const onsubmit = (/** @type {Event} */ event) => event.preventDefault();
  const controls = h(
    "form",
    { class: "filters", role: "search", onsubmit, oninput },
    h("div", "search", icon("search"), search),
    h("div", { class: "segments", role: "radiogroup", "aria-label": "Status" }, statuses),
  );
  const results = h("div", "stack");
  /** @type {Map<string, Element>} */
  const badges = new Map();

  /** @param {Runs} page */
  function draw({ runs, next }) {
    redraw(results, [filter, runs.map(({ id }) => id), next], () => {
      badges.clear();
      const rows = runs.map(({ id, title, createdAt }) => {
        const badge = h("span", "status");
        badges.set(id, badge);
        return h(
          "li",
          {},
          h(
            "a",
            { href: route`#/runs/${id}` },
            h("span", "title", prose(title || id)),
            badge,
            h("span", "muted", when(createdAt)),
          ),
        );
      });
      const first = filter.before && withQuery("#/runs", { ...filter, before: null });
      const older = next !== null && withQuery("#/runs", { ...filter, before: next });
      return [rows.length > 0 ? h("ul", "card flush list", rows) : nothing(), pageLinks(first, older)];
    });
    drawStatuses(runs);
  }

  /** @param {Runs["runs"]} runs */
  function drawStatuses(runs) {
    for (const { id, status } of runs) {
      const badge = badges.get(id);
      if (badge) redraw(badge, status, () => statusBadge(status));
    }
  }

  function nothing() {
    if (filter.q || filter.status || filter.before)
      return empty("search", "No run matches", "Try other words, or another status.");
    const start = me.scopes.includes("run") && h("a", { class: "button", href: "#/new" }, "Start a task");
    return empty("runs", "No runs yet", "Each task and workflow that is started is listed here.", start);
  }

  const find = paced(signal, 200, async () => {
    const asked = filter;
    const page = await load().catch((error) => void redraw(results, String(error), () => failure(error)));
    if (!page || asked !== filter) return;
    draw(page);
    announce(`${count(page.runs.length, "run")}${page.next === null ? "" : ", and more on the next page"}`);
  });

  function oninput() {
    filter = { q: search.value.trim(), status: String(new FormData(controls).get("status")), before: null };
    history.replaceState(null, "", withQuery("#/runs", filter));
    find();
  }

  const refresh = paced(signal, 1000, async () => {
    const asked = filter;
    const page = await load();
    drawStatuses(page.runs);
    steadily(results, () => asked === filter && !results.contains(document.activeElement) && draw(page));
  });

  draw(await load());
  onChange(signal, refresh);
  return fill(h("div", "page medium"), pageHead("Runs", "Every task and workflow, newest first."), controls, results);
}
