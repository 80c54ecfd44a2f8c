// A run, live.

import { get, post, route, withQuery } from "../../lib/api.js";
import { fill, focusOn, h, redraw } from "../../lib/dom.js";
import { follow, onChange, paced } from "../../lib/live.js";
import { steadily } from "../../lib/steady.js";
import { count, number } from "../../lib/words.js";
import {
  announce,
  button,
  failure,
  notice,
  openDialog,
  panel,
  statusBadge,
  STATUSES,
  tabs,
  when,
} from "../../parts/basics.js";
import { given, textField } from "../../parts/controls.js";
import { form } from "../../parts/form.js";
import { icon } from "../../parts/icons.js";
import { prose } from "../../parts/text.js";
import { nowPanel } from "./now.js";
import { repliesPanel } from "./replies.js";
import { sourcePanel } from "./source.js";
import { logPanel, variablesPanel } from "./state.js";
import { openStep } from "./step.js";
import { isOpen, timeline } from "./timeline.js";

/** @import { Run, RunEvent, Source, Step, Tool, Usage, Visit } from "../../lib/types.js" */

/** A longer task is cut in the heading, and given in full beside the plan. */
const TITLE = 140;

/** @param {Visit} visit */
export async function runView({ id, query, me, signal }) {
  const path = route`runs/${id}`;
  /** @type {[Run, { sources: Source[] }, { tools: Tool[] }]} */
  const loaded = await Promise.all([get(path, signal), get(`${path}/sources`, signal), get("tools", signal)]);
  let [run, { sources }] = loaded;
  /** @type {Map<string, Step>} */
  const steps = new Map();

  const [status, facts, actions, problem, plans] = [
    h("span"),
    h("ul", "facts"),
    h("div", "actions"),
    h("div", { role: "alert" }),
    h("div"),
  ];
  const [now, replies, source] = [nowPanel(me, loaded[2].tools), repliesPanel(), sourcePanel()];
  const [calls, variables, log] = [timeline((step) => openStep(id, step, me)), variablesPanel(id, signal), logPanel()];
  const logCount = h("span", "count");
  const choices = [
    { name: "Timeline", panel: calls.element },
    { name: "Variables", panel: variables.element },
    { name: "Log", panel: log.element, extra: logCount },
  ];
  const history = tabs("History", choices, query.get("tab"), (tab) => {
    window.history.replaceState(null, "", withQuery(`#/${path}`, { tab }));
    variables.refresh();
  });
  const isLive = () => ["running", "waiting", "paused"].includes(run.status);

  function drawRun() {
    redraw(status, run.status, () => statusBadge(run.status));
    steadily(plans, () => redraw(plans, run.plans.length, () => plansOf(run)));
    steadily(actions, () => {
      const hadFocus = actions.contains(document.activeElement);
      redraw(actions, [isLive(), run.status === "paused"], () => isLive() && me.scopes.includes("run") && controls());
      if (hadFocus && !actions.contains(document.activeElement)) focusOn(actions);
    });
    now.update(run);
  }

  const drawSteps = paced(signal, 80, () => {
    const all = [...steps.values()];
    drawFacts(facts, run, all);
    source.update(run, all);
    steadily(replies.element, () => replies.update(all, isLive()));
    calls.update(all, isLive());
    log.update();
    fill(logCount, log.lines.length > 0 && number(log.lines.length));
  });

  // The stream replays old statuses too, so the present one is asked for.
  const refresh = paced(signal, 200, async () => {
    const before = run;
    run = await get(path, signal);
    if (run.status !== before.status) announce(`The run is now ${STATUSES[run.status].toLowerCase()}.`);
    drawRun();
    drawSteps();
    if (run.plans.length - 1 > (sources.at(-1)?.plan ?? 0))
      source.setSources((sources = (await get(`${path}/sources`, signal)).sources));
  });

  /** @param {RunEvent} event */
  function onEvent(event) {
    replies.hear(event);
    if (event.type === "step") steps.set(event.step.id, event.step);
    if (event.type === "log") log.lines.push(event.line);
    if (["status", "plan", "planning_failed"].includes(event.type)) refresh();
    if (event.type === "status" || event.type === "step") variables.refresh();
    if (event.type === "deleted") fill(problem, notice("warning", "This run has been deleted."));
    drawSteps();
  }

  function controls() {
    const verb = run.status === "paused" ? "resume" : "pause";
    const toggle = () =>
      post(`${path}/${verb}`).then(
        () => (fill(problem), refresh()),
        (error) => fill(problem, failure(error)),
      );
    return [
      button(verb === "pause" ? "Pause" : "Resume", toggle),
      button("Cancel run", () => openCancel(path, refresh)),
    ];
  }

  source.setSources(sources);
  drawRun();
  drawSteps();
  follow(`${path}/events`, { signal, onEvent });
  onChange(signal, (changed) => changed === id && refresh());
  const ticker = setInterval(() => isLive() && [...steps.values()].some(isOpen) && drawSteps(), 1000);
  signal.addEventListener("abort", () => clearInterval(ticker));

  const back = h("a", { class: "crumb", href: "#/runs" }, icon("back"), "Runs");
  return h(
    "div",
    "page wide",
    h(
      "header",
      "run-head",
      h("div", "run-bar", back, actions),
      h("h1", {}, prose(titleOf(run))),
      h("div", "run-facts", status, facts),
    ),
    problem,
    h(
      "div",
      "columns",
      h("div", "stack", plans, now.element, replies.element),
      h("div", "stack", source.element, history),
    ),
  );
}

/** @param {Run} run */
function titleOf({ id, plans: [first] }) {
  const characters = [...(first?.title ?? first?.task ?? first?.name ?? id).slice(0, 2 * TITLE + 2)];
  return characters.slice(0, TITLE).join("") + (characters.length > TITLE ? "…" : "");
}

/** @param {Run} run */
function plansOf(run) {
  const paragraphs = run.plans.flatMap(({ task, explanation }) => [
    task && task !== titleOf(run) && h("blockquote", "reading", prose(task)),
    explanation && h("p", "reading", prose(explanation)),
  ]);
  return paragraphs.some(Boolean) && panel("The plan", paragraphs);
}

/** @type {(list: Element, run: Run, steps: Step[]) => void} */
function drawFacts(list, run, steps) {
  /** @param {keyof Usage} kind */
  const spent = (kind) =>
    Math.max(
      run.usage[kind],
      [...run.plans, ...steps].reduce((sum, { usage }) => sum + (usage?.[kind] ?? 0), 0),
    );
  const [input, output] = [spent("inputTokens"), spent("outputTokens")];
  const calls = steps.filter(({ tool }) => tool !== null && !tool.startsWith("workflow.")).length;
  // What never changes comes first and is drawn once, since it may hold a link.
  if (list.children.length === 0) {
    const origin =
      run.forkedFrom && h("li", {}, h("a", { href: route`#/runs/${run.forkedFrom}` }, "Forked from another run"));
    fill(
      list,
      origin,
      h("li", {}, "Started ", when(run.createdAt)),
      run.model && h("li", {}, prose(run.model)),
      h("li"),
      h("li"),
    );
  }
  const [made, tokens] = [...list.children].slice(-2);
  redraw(made, calls, () => count(calls, "call"));
  redraw(
    tokens,
    [input, output],
    () => input + output > 0 && `${count(input + output, "token")} (${number(input)} in, ${number(output)} out)`,
  );
}

/** @type {(path: string, onDone: () => void) => void} */
function openCancel(path, onDone) {
  const reason = textField({ label: "Reason", optional: true });
  openDialog("Cancel this run?", (close) =>
    form({
      fields: [h("p", {}, "It stops for good. What it has already done is not undone."), reason.element],
      action: "Cancel the run",
      kind: "danger",
      others: button("Keep it", close, "quiet"),
      submit: () =>
        post(`${path}/cancel`, { reason: given(reason) })
          .then(close)
          .then(onDone),
    }),
  );
}
