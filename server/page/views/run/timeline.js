// A run's calls as bars in time. Each page has its own scale, so overlap shows among any number of calls.

import { fill, h, redraw } from "../../lib/dom.js";
import { fieldsOf } from "../../lib/json.js";
import { timeScale } from "../../lib/scale.js";
import { steadily } from "../../lib/steady.js";
import { duration } from "../../lib/words.js";
import { pager } from "../../parts/pager.js";
import { plain } from "../../parts/text.js";

/** @import { Span } from "../../lib/scale.js" */
/** @import { Step } from "../../lib/types.js" */

const ROWS = 25;

/** Milliseconds that the engine itself may take before a call. They are not drawn as a wait. */
const PROMPTLY = 50;

/** @type {Record<Step["state"], string>} */
export const STATES = {
  pending: "Running",
  sent: "Running",
  waiting: "Waiting",
  done: "Done",
  failed: "Failed",
  dropped: "Dropped",
};

/** @param {Step} step */
export const isOpen = ({ state }) => state === "pending" || state === "sent" || state === "waiting";

/** @param {Step} step */
const isStage = (step) => step.tool === "workflow.start";

/** @param {Step} step */
export const nameOf = (step) =>
  plain(isStage(step) ? JSON.parse(fieldsOf(step.args).get("name") ?? '""') : (step.tool ?? "Timer"));

/** @param {(step: Step) => void} onOpen */
export function timeline(onOpen) {
  /** @type {Step[][]} */
  let [steps, shown] = [[], []];
  let isLive = true;
  const filter = h("input", {
    type: "search",
    placeholder: "Filter by tool, or “failed”",
    "aria-label": "Filter the calls",
    oninput: draw,
  });
  const pages = pager(ROWS, draw);
  const tools = h("div", { class: "toolbar", hidden: true }, filter, pages.element);
  const [list, foot] = [h("ol", "timeline"), h("div", "legend")];

  function draw() {
    const words = filter.value.trim().toLowerCase();
    const matches = (/** @type {Step} */ step) => `${nameOf(step)} ${STATES[step.state]}`.toLowerCase().includes(words);
    if (tools.hidden && steps.length > ROWS) steadily(list, () => (tools.hidden = false));
    shown = pages.slice(words ? steps.filter(matches) : steps);
    const spans = shown.map((step) => spansOf(step, isLive));
    const times = spans.flatMap(({ whole }) => whole);
    const [start, end] = [Math.min(...times), Math.max(...times)];
    const { at, breaks } = timeScale(
      spans.flatMap(({ work }) => (work ? [work] : [])),
      [start, end],
    );

    // The buttons stay, so that the focus does.
    while (list.children.length > shown.length) list.lastChild?.remove();
    for (let row = list.children.length; row < shown.length; row++) {
      list.append(
        h(
          "li",
          {},
          h(
            "button",
            { type: "button", onclick: () => onOpen(shown[row]) },
            h("span", "name"),
            h("span", "track"),
            h("span", "took"),
          ),
        ),
      );
    }
    shown.forEach((step, row) => {
      const button = list.children[row].children[0];
      const [[name, track, took], { whole, work }] = [button.children, spans[row]];
      const state = isLive || !isOpen(step) ? step.state : "dropped";
      const time = duration(work && step.millis > 0 ? step.millis : whole[1] - whole[0]);
      button.className = isStage(step) ? "stage" : state;
      redraw(name, [step.id, step.tool], () => nameOf(step));
      redraw(took, [step.id, state, time], () => (isStage(step) ? null : state === "done" ? time : STATES[state]));
      const waited = (!work || work[0] - whole[0] > PROMPTLY) && bar("waited", at(whole[0]), at(work?.[0] ?? whole[1]));
      fill(
        track,
        breaks.map((span) => bar("break", ...span)),
        !isStage(step) && [waited, work && bar("work", at(work[0]), at(work[1]))],
      );
    });
    const keys = [
      h("span", "key work", "Working"),
      h("span", "key waited", "Waiting"),
      breaks.length > 0 && h("span", "key break", "Long wait, shortened"),
    ];
    const none = steps.length > 0 ? "No call matches." : isLive ? "No calls yet." : "This run made no calls.";
    fill(foot, shown.length > 0 ? [...keys, h("span", "push", `${duration(end - start)} in all`)] : none);
  }

  return {
    element: h("div", {}, tools, list, foot),
    /** @type {(all: Iterable<Step>, isRunning: boolean) => void} */
    update(all, isRunning) {
      [steps, isLive] = [[...all].filter((step) => step.tool !== "workflow.end"), isRunning];
      draw();
    },
  };
}

/**
 * @param {Step} step
 * @param {boolean} isLive
 * @returns {{ whole: Span, work?: Span }} From its making to its end, and the part in which its tool worked.
 */
function spansOf(step, isLive) {
  const made = Date.parse(step.madeAt);
  const decided = Date.parse(step.decisions.at(-1)?.at ?? step.madeAt);
  const end = step.endedAt
    ? Date.parse(step.endedAt)
    : isOpen(step) && isLive
      ? Math.max(decided, Date.now())
      : decided;
  if (step.tool === null || step.state === "waiting") return { whole: [made, end] };
  const started = step.startedAt ? Date.parse(step.startedAt) : step.endedAt ? end - step.millis : decided;
  const finished = step.endedAt ? started + step.millis : Math.max(started, end);
  return { whole: [Math.min(made, started), Math.max(end, finished)], work: [started, finished] };
}

/** @type {(kind: string, from: number, to: number) => HTMLElement} */
function bar(kind, from, to) {
  const element = h("span", kind);
  Object.assign(element.style, { left: `${from * 100}%`, width: `${Math.max(0, to - from) * 100}%` });
  return element;
}
