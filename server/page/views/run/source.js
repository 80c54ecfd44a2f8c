// A run's code, or the files of its workflow, with the lines that it stands at.

import { fill, h } from "../../lib/dom.js";
import { steadily } from "../../lib/steady.js";
import { notice } from "../../parts/basics.js";
import { codeView } from "../../parts/code.js";
import { plain } from "../../parts/text.js";
import { isOpen } from "./timeline.js";

/** @import { Place, Run, Source, Step } from "../../lib/types.js" */
/** @import { Mark } from "../../parts/code.js" */

export function sourcePanel() {
  /** @type {Source[]} */
  let sources = [];
  /** @type {(Place & { plan: number | null, mark: Mark })[]} */
  let places = [];
  /** @type {{ source: Source, view: ReturnType<typeof codeView> } | undefined} */
  let shown;
  let isChosen = false;
  const menu = h("select", { "aria-label": "File", hidden: true, onchange: () => ((isChosen = true), draw()) });
  const [name, body] = [h("span", "muted"), h("div")];

  /** @type {(source: Source, place: Place & { plan: number | null }) => boolean} */
  const holds = (source, place) => source.plan === place.plan && source.file === (place.file ?? null);

  function draw() {
    const current = places.length > 0 ? sources.findIndex((source) => holds(source, places[0])) : -1;
    if (!isChosen && current >= 0) menu.selectedIndex = current;
    const source = sources[menu.selectedIndex];
    if (!source) return;
    if (shown?.source !== source) {
      shown = { source, view: codeView(source.name, source.text ?? "") };
      const warning =
        source.changed &&
        h("div", "padded", notice("warning", "The file was saved after this run began, so its lines may have moved."));
      const content =
        source.text === null
          ? h("p", "padded muted", "This file is gone, or the server does not show it.")
          : [warning, shown.view.element];
      steadily(body, () => fill(body, content));
    }
    shown.view.mark(
      new Map(places.flatMap((place) => (place.line && holds(source, place) ? [[place.line, place.mark]] : []))),
    );
  }

  return {
    element: h("section", "card flush", h("div", "card-head", h("h2", "eyebrow", "Code"), name, menu), body),
    /** @param {Source[]} all */
    setSources(all) {
      sources = all;
      fill(
        menu,
        all.map((source) => h("option", {}, plain(source.name))),
      ).hidden = all.length < 2;
      fill(name, all.length === 1 && plain(all[0].name));
      menu.selectedIndex = all.findLastIndex((source) => source.file === null);
      draw();
    },
    /** @type {(run: Run, steps: Iterable<Step>) => void} */
    update(run, steps) {
      const open =
        run.status === "running" || run.status === "waiting" || run.status === "paused"
          ? [...steps].filter(isOpen)
          : [];
      places = open.map((step) => ({
        ...step,
        mark: step.state === "waiting" || run.status === "paused" ? "waiting" : "active",
      }));
      const failedAt = run.error?.stack?.[0];
      if (failedAt) places.unshift({ ...failedAt, mark: "failed" });
      draw();
    },
  };
}
