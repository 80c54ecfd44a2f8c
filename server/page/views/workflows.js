// The workflows of the served folder, and one of them with its graph and inputs.

import { get, Refusal, route, starter } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { fieldsOf, objectOf } from "../lib/json.js";
import { humanize } from "../lib/words.js";
import { empty, failure, notice, pageHead, panel, problemList, tabs } from "../parts/basics.js";
import { codeView } from "../parts/code.js";
import { choiceField, given } from "../parts/controls.js";
import { form } from "../parts/form.js";
import { graphView } from "../parts/graph.js";
import { icon } from "../parts/icons.js";
import { schemaField } from "../parts/schema.js";
import { prose } from "../parts/text.js";
import { inputsField, modelField } from "./start.js";

/** @import { Input, Listed, Visit, Workflow } from "../lib/types.js" */

/** @param {Visit} visit */
export async function workflowsView({ me, signal }) {
  /** @type {{ workflows: Listed[] }} */
  const { workflows } = await get("workflows", signal);
  const tiles = workflows.map(({ name, file, title, description, error }) =>
    h(
      "li",
      {},
      h(
        "a",
        { class: "card tile", href: route`#/workflows/${file}` },
        h("h2", {}, prose(title ?? name)),
        description && h("p", "muted", prose(description)),
        h("p", "tile-foot", h("code", {}, prose(file)), Boolean(error) && h("span", "badge failed", "Has errors")),
      ),
    ),
  );
  const advice = [
    "Put one in ",
    h("code", {}, "flows/"),
    " or ",
    h("code", {}, "workflows/"),
    ". ",
    h("code", {}, "planscript init"),
    " makes a first one.",
  ];
  const head = pageHead(
    "Workflows",
    me.folder ? prose(`Ready-made procedures from the folder ${me.folder}.`) : "This server has no folder.",
  );
  return h(
    "div",
    "page medium",
    head,
    tiles.length > 0 ? h("ul", "tiles", tiles) : empty("workflow", "No workflows here", advice),
  );
}

/** @param {Visit} visit */
export async function workflowView(visit) {
  /** @type {(title: string, lead: string | null) => HTMLElement} */
  const head = (title, lead) =>
    h(
      "div",
      {},
      h("div", "run-bar", h("a", { class: "crumb", href: "#/workflows" }, icon("back"), "Workflows")),
      pageHead(prose(title), lead && prose(lead)),
    );
  /** @type {Workflow} */
  let workflow;
  try {
    workflow = await get(route`workflows/${visit.id}`, visit.signal);
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 422)) throw error;
    return h("div", "page wide", head(visit.id, "It cannot run until its file is corrected."), failure(error));
  }
  const { name, file, title, description, graph, source, problems } = workflow;
  const choices = [
    { name: "Graph", panel: h("div", "padded", graphView(graph)) },
    {
      name: "File",
      panel: h(
        "div",
        {},
        source === null
          ? h("p", "padded muted", "It declares servers, whose settings may hold keys, so it is not shown.")
          : codeView(file, source).element,
      ),
    },
  ];
  const running = visit.me.scopes.includes("run")
    ? runForm(workflow, visit)
    : h("p", "muted", "Running it takes a token with the run scope.");
  return h(
    "div",
    "page wide",
    head(title ?? name, description),
    problems.length > 0 && notice("warning", "The file has warnings:", problemList(problems)),
    h(
      "div",
      "columns",
      panel("Run it", running),
      tabs("Views of the workflow", choices, null, () => {}),
    ),
  );
}

/** @type {(workflow: Workflow, visit: Visit) => HTMLElement} */
function runForm({ file, inputs, needsModel }, { me, signal }) {
  const [fields, model, start] = [inputs.map(inputField), modelField(me, needsModel), starter()];
  const others = inputsField("Other inputs", "A JSON object, for any that the file uses and does not declare.");
  const mustName = needsModel && !me.model;
  async function submit() {
    const declared = inputs.map(
      ({ name, required }, at) => /** @type {const} */ ([name, required ? fields[at].read() : given(fields[at])]),
    );
    const values = objectOf(
      new Map([...fieldsOf(given(others)), ...declared.filter(([, value]) => value !== undefined)]),
    );
    const id = await start({
      workflow: JSON.stringify(file),
      inputs: values,
      model: mustName ? model.read() : given(model),
    });
    if (!signal.aborted) location.hash = route`#/runs/${id}`;
  }
  const shown = [
    ...fields.map(({ element }) => element),
    fields.length === 0 && h("p", "muted", "It declares no inputs. Any question that it has comes to the inbox."),
    mustName && model.element,
    h("details", {}, h("summary", {}, "More options"), h("div", "stack", !mustName && model.element, others.element)),
  ];
  return form({ fields: shown, action: "Run workflow", progress: "Starting…", submit });
}

/** @param {Input} input */
function inputField({ name, description, required, schema, multiline, options }) {
  const ask = { label: humanize(name), hint: description, optional: !required, multiline };
  return options?.length ? choiceField(ask, options) : schemaField(schema, ask);
}
