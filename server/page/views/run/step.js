// One call of a run in full, and a fork from it.

import { post, route } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count, duration, humanize, moment } from "../../lib/words.js";
import { notice, openDialog, placeOf } from "../../parts/basics.js";
import { given, jsonField } from "../../parts/controls.js";
import { form } from "../../parts/form.js";
import { prose } from "../../parts/text.js";
import { exactValue, value } from "../../parts/value.js";
import { nameOf, STATES } from "./timeline.js";

/** @import { Child } from "../../lib/dom.js" */
/** @import { Me, Step } from "../../lib/types.js" */

/**
 * @param {string} run
 * @param {Step} step
 * @param {Me} me
 */
export function openStep(run, step, me) {
  /** @type {(title: string, ...content: (Child | Child[])[]) => HTMLElement} */
  const part = (title, ...content) => h("section", "stack tight", h("h3", "eyebrow", title), ...content);
  const facts = [
    STATES[step.state],
    humanize(placeOf(step)),
    moment(step.madeAt),
    step.millis > 0 && `Took ${duration(step.millis)}`,
    step.early && "Started early",
    step.usage && count(step.usage.inputTokens + step.usage.outputTokens, "token"),
  ];
  const decisions = step.decisions.map(({ verdict, by, at, reason, args }) =>
    h(
      "div",
      "stack tight",
      h("p", {}, prose(`${humanize(verdict)}${by ? ` by ${by}` : ""} on ${moment(at)}${reason ? `: ${reason}` : ""}`)),
      args !== "null" && [h("p", "hint", "These details were sent instead:"), exactValue(args)],
    ),
  );
  openDialog(h("code", {}, nameOf(step)), () => [
    h(
      "ul",
      "facts",
      facts.map((fact) => fact && h("li", {}, prose(fact))),
    ),
    step.tool !== null && part("Details", exactValue(step.args)),
    decisions.length > 0 && part("Decisions", decisions),
    step.tool !== null && step.state === "done" && part("Result", value(step.result)),
    step.error && notice("danger", prose(`${step.error.name}: ${step.error.message}`)),
    me.scopes.includes("run") && part("Fork", forking(run, step, me)),
  ]);
}

/** @type {(run: string, step: Step, me: Me) => HTMLElement} */
function forking(run, step, me) {
  const result = jsonField({ label: "Its result", hint: "As JSON. The call is then not made.", optional: true });
  const mayReplace = step.tool !== null && me.scopes.includes("approve");
  return form({
    fields: [
      h(
        "p",
        "hint",
        "A new run keeps all that had ended before this step, and does the step anew. " +
          "Whatever it would change asks for approval.",
      ),
      mayReplace && h("details", {}, h("summary", {}, "Give this step another result"), result.element),
    ],
    action: "Fork from this step",
    kind: "",
    async submit() {
      const fork = await post(route`runs/${run}/fork`, { step: JSON.stringify(step.id), result: given(result) });
      location.hash = route`#/runs/${fork.id}`;
    },
  });
}
