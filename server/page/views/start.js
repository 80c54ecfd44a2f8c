// Starts a task.

import { route, starter } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { kindOf } from "../lib/json.js";
import { empty, notice, pageHead } from "../parts/basics.js";
import { given, jsonField, labelled, textField } from "../parts/controls.js";
import { form, Mistake } from "../parts/form.js";

/** @import { Me, Visit } from "../lib/types.js" */
/** @import { Field } from "../parts/controls.js" */

/** What was typed outlasts a look at another view. */
let draft = "";

/** @param {Visit} visit */
export function startView({ me, signal }) {
  const head = pageHead("New task", "A model writes a plan for it. Calls that need approval wait in the inbox.");
  if (!me.scopes.includes("run"))
    return h("div", "page", head, empty("shield", "You may not start tasks", "That takes a token with the run scope."));

  const placeholder = "Refund order 1042, and tell the customer that it is on its way.";
  const task = h("textarea", { class: "large", rows: 5, placeholder, "data-focus": true }, draft);
  task.oninput = () => (draft = task.value);
  const model = modelField(me, true);
  const inputs = inputsField("Inputs", "A JSON object. The plan can use each key as a variable.");
  const start = starter();

  async function submit() {
    if (!task.value.trim()) throw new Mistake(task, "Say what should be done.");
    const id = await start({
      task: JSON.stringify(task.value.trim()),
      model: me.model ? given(model) : model.read(),
      inputs: given(inputs),
    });
    draft = "";
    if (!signal.aborted) location.hash = route`#/runs/${id}`;
  }

  const fields = [
    labelled({ label: "What should be done?" }, task),
    !me.model && notice("info", "This server has no default model, so name one."),
    !me.model && model.element,
    h("details", {}, h("summary", {}, "More options"), h("div", "stack", me.model && model.element, inputs.element)),
  ];
  return h(
    "div",
    "page",
    head,
    h("div", "card", form({ fields, action: "Start task", progress: "Writing the plan…", submit })),
  );
}

/**
 * @param {Me} me
 * @param {boolean} isNeeded Nothing else names a model.
 */
export function modelField(me, isNeeded) {
  const otherwise = !isNeeded
    ? " It replaces those that the workflow names."
    : me.model
      ? ` The default is ${me.model}.`
      : "";
  return textField({
    label: "Model",
    hint: `Written as provider:model.${otherwise}`,
    optional: !isNeeded || Boolean(me.model),
  });
}

/**
 * @param {string} label
 * @param {string} hint
 * @returns {Field}
 */
export function inputsField(label, hint) {
  const field = jsonField({ label, hint, optional: true });
  function read() {
    if (kindOf(field.read()) === "object") return field.read();
    const box = /** @type {HTMLElement} */ (field.element.querySelector("textarea"));
    throw new Mistake(box, 'Write an object, such as { "city": "Oslo" }.');
  }
  return { ...field, read };
}
