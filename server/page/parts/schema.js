// Makes a form's fields from a JSON Schema. What no control suits is written as JSON, and the server has the last word.

import { fill, h } from "../lib/dom.js";
import { fieldsOf, itemsOf, kindOf, objectOf } from "../lib/json.js";
import { humanize } from "../lib/words.js";
import { button } from "./basics.js";
import { checklistField, choiceField, grouped, jsonField, numberField, textField } from "./controls.js";
import { focusFirst, Mistake } from "./form.js";
import { icon } from "./icons.js";
import { hasHidden } from "./text.js";

/** @import { Json } from "../lib/json.js" */
/** @import { Ask, Choice, Field } from "./controls.js" */
/** @typedef {Map<string, Json>} Keywords */
/** @typedef {{ root: Json, depth: number, made: { fields: number } }} Within */

/** Past these, the rest is written as JSON. They also end a schema that refers to itself. */
const [MOST_FIELDS, MOST_LEVELS, MOST_ITEMS] = [200, 5, 20];

const YES_NO = [
  { name: "Yes", value: "true" },
  { name: "No", value: "false" },
];

/**
 * Fields for a value. One that has several can be switched to JSON, for what they cannot say.
 * @param {Json} schema
 * @param {Ask} ask
 * @returns {Field}
 */
export function schemaField(schema, ask) {
  let field = fieldFor(schema, ask, { root: schema, depth: 0, made: { fields: 0 } });
  if (!field.element.matches(".object")) return field;
  const element = h(
    "div",
    "stack tight",
    field.element,
    h("button", { type: "button", class: "link", onclick }, "Write as JSON"),
  );
  function onclick() {
    let initial = ask.initial;
    try {
      initial = field.read();
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      if (!field.isBlank()) return error.show();
    }
    field = jsonField({ ...ask, initial });
    focusFirst(fill(element, field.element));
  }
  return { element, isBlank: () => field.isBlank(), read: () => field.read() };
}

/**
 * A schema under which a value can be edited with no part of it lost. The labels are its exact keys.
 * @param {Json} json
 * @returns {Json}
 */
export function schemaOf(json, depth = 0) {
  const kind = kindOf(json);
  if (kind === "null" || depth > MOST_LEVELS) return "{}";
  if (kind === "array") {
    const items = itemsOf(json);
    const shapes = [...new Set(items.map((item) => schemaOf(item, depth + 1)))];
    // A list's fields drop the items that are blank.
    const suitsFields = shapes.length === 1 && items.length <= MOST_ITEMS && !json.includes('""');
    return suitsFields ? `{"type":"array","items":${shapes[0]}}` : "{}";
  }
  const fields = kind === "object" ? [...fieldsOf(json)] : [];
  if (fields.some(([key]) => key === "" || hasHidden(key))) return "{}";
  /** @type {(key: string, value: Json) => Json} */
  const titled = (key, value) => objectOf([...fieldsOf(schemaOf(value, depth + 1)), ["title", JSON.stringify(key)]]);
  return objectOf([
    ["type", `"${kind}"`],
    ["properties", objectOf(fields.map(([key, value]) => [key, titled(key, value)]))],
    ["required", JSON.stringify(fields.map(([key]) => key))],
  ]);
}

/**
 * @param {Json} schema
 * @param {Ask} given
 * @param {Within} within
 * @returns {Field}
 */
function fieldFor(schema, given, within) {
  const { keywords, isNullable } = simplify(schema, within.root);
  const ask = {
    ...given,
    label: (within.depth > 0 && textOf(keywords.get("title"))) || given.label,
    hint: given.hint ?? textOf(keywords.get("description")),
    optional: given.optional || isNullable,
    initial: given.initial ?? (keywords.get("default") === "null" ? undefined : keywords.get("default")),
  };
  const isWithinLimits = within.depth <= MOST_LEVELS && within.made.fields++ < MOST_FIELDS;
  const field = (isWithinLimits && suited(keywords, ask, { ...within, depth: within.depth + 1 })) || jsonField(ask);
  return isNullable ? { ...field, read: () => (field.isBlank() ? "null" : field.read()) } : field;
}

/**
 * @param {Keywords} keywords
 * @param {Ask} ask
 * @param {Within} within
 * @returns {Field | false}
 */
function suited(keywords, ask, within) {
  const choices = choicesOf(keywords);
  if (choices) return choiceField(ask, choices);
  const type = textOf(keywords.get("type")) ?? (keywords.has("properties") ? "object" : "");
  if (ask.initial && kindOf(ask.initial) !== type.replace("integer", "number")) return false;
  /** @param {string} name */
  const limit = (name) => (keywords.has(name) ? Number(keywords.get(name)) : undefined);
  switch (type) {
    case "string":
      // A text control would hide or drop such characters.
      if (hasHidden(textOf(ask.initial) ?? "")) return false;
      return textField(ask, { minLength: limit("minLength"), maxLength: limit("maxLength") });
    case "number":
    case "integer":
      return numberField(ask, { isWhole: type === "integer", minimum: limit("minimum"), maximum: limit("maximum") });
    case "boolean":
      return choiceField(ask, YES_NO);
    case "array":
      return !keywords.has("prefixItems") && listField(keywords.get("items") ?? "{}", ask, within);
    default:
      return type === "object" && objectField(keywords, ask, within);
  }
}

/**
 * @param {Keywords} keywords
 * @param {Ask} ask
 * @param {Within} within
 * @returns {Field | false}
 */
function objectField(keywords, ask, within) {
  const [properties, initial] = [fieldsOf(keywords.get("properties")), fieldsOf(ask.initial)];
  if (properties.size === 0 || properties.size > MOST_FIELDS || [...initial.keys()].some((key) => !properties.has(key)))
    return false;
  const required = itemsOf(keywords.get("required")).map(textOf);
  const members = [...properties].map(([key, schema]) => {
    const optional = !required.includes(key);
    return {
      key,
      optional,
      field: fieldFor(schema, { label: humanize(key), optional, initial: initial.get(key) }, within),
    };
  });
  const element = grouped(
    ask,
    h(
      "div",
      "members stack",
      members.map(({ field }) => field.element),
    ),
  );
  element.classList.add("object");
  return {
    element,
    isBlank: () => members.every(({ field }) => field.isBlank()),
    read: () =>
      objectOf(
        members.map(({ key, optional, field }) => [key, optional && field.isBlank() ? undefined : field.read()]),
      ),
  };
}

/**
 * @param {Json} schema Of an item.
 * @param {Ask} ask
 * @param {Within} within
 * @returns {Field}
 */
function listField(schema, ask, within) {
  const initial = itemsOf(ask.initial);
  const choices = choicesOf(simplify(schema, within.root).keywords);
  if (choices) return checklistField(ask, choices, initial);

  /** @type {Set<Field>} */
  const items = new Set();
  const list = h("div", "stack tight");
  let added = 0;
  /** @type {(initial?: Json, made?: Within["made"]) => HTMLElement} */
  const add = (initial, made = within.made) => {
    const label = `Item ${++added}`;
    const item = fieldFor(schema, { label, initial }, { ...within, made });
    const remove = h(
      "button",
      { type: "button", class: "button quiet square", "aria-label": `Remove ${label.toLowerCase()}` },
      icon("cross"),
    );
    const row = h("div", "item", item.element, remove);
    remove.onclick = () => {
      items.delete(item);
      row.remove();
      another.focus();
    };
    // A box of one line would join pasted lines.
    row.onpaste = (event) => {
      const [first, ...others] = event.clipboardData?.getData("text").split(/\r?\n/).filter(Boolean) ?? [];
      const box = event.target;
      if (
        others.length === 0 ||
        !(box instanceof HTMLInputElement) ||
        box.className ||
        box.parentElement !== item.element
      )
        return;
      event.preventDefault();
      box.setRangeText(first);
      others.forEach((line) => add(JSON.stringify(line), { fields: 0 }));
    };
    items.add(item);
    return list.appendChild(row);
  };
  const another = button([icon("plus"), "Add an item"], () => focusFirst(add(undefined, { fields: 0 })), "small");
  initial.forEach((item) => add(item));
  if (!ask.initial && !ask.optional) add();
  const filled = () => [...items].filter((item) => !item.isBlank());
  return {
    element: grouped(ask, list, another),
    isBlank: () => filled().length === 0,
    read: () =>
      `[${filled()
        .map((item) => item.read())
        .join(",")}]`,
  };
}

/**
 * Follows references within the schema, and takes `null` out of its alternatives.
 * @param {Json} schema
 * @param {Json} root
 */
function simplify(schema, root) {
  let [keywords, isNullable] = [fieldsOf(schema), false];
  for (let step = 0; step < MOST_LEVELS; step++) {
    const reference = textOf(keywords.get("$ref"));
    const union = ["anyOf", "oneOf", "allOf"].find((name) => keywords.has(name)) ?? "";
    const alternatives = itemsOf(keywords.get(union));
    const others = alternatives.filter((other) => fieldsOf(other).get("type") !== '"null"');
    let inner;
    if (reference?.startsWith("#")) {
      inner = reference
        .split("/")
        .slice(1)
        .reduce((json, key) => fieldsOf(json).get(key) ?? "{}", root);
    } else if (others.length === 1) {
      [inner, isNullable] = [others[0], isNullable || alternatives.length > 1];
    } else break;
    keywords.delete(reference ? "$ref" : union);
    keywords = new Map([...fieldsOf(inner), ...keywords]);
  }
  const types = itemsOf(keywords.get("type"));
  const [type, ...others] = types.filter((type) => type !== '"null"');
  if (type && others.length === 0) keywords.set("type", type);
  return { keywords, isNullable: isNullable || types.includes('"null"') };
}

/**
 * @param {Keywords} keywords
 * @returns {Choice[] | undefined}
 */
function choicesOf(keywords) {
  const alternatives = itemsOf(keywords.get("oneOf") ?? keywords.get("anyOf")).map((other) => fieldsOf(other));
  /** @type {(value: Json, title?: Json) => Choice} */
  const choice = (value, title) => ({ name: textOf(title) ?? textOf(value) ?? value, value });
  const constants = (keywords.has("const") ? [keywords] : alternatives).map((other) => {
    const value = other.get("const");
    return value === undefined ? undefined : choice(value, other === keywords ? undefined : other.get("title"));
  });
  const choices = keywords.has("enum") ? itemsOf(keywords.get("enum")).map((value) => choice(value)) : constants;
  return choices.length > 0 && choices.every((one) => one !== undefined) ? choices : undefined;
}

/**
 * @param {Json | undefined} json
 * @returns {string | undefined}
 */
const textOf = (json) => (json?.[0] === '"' ? JSON.parse(json) : undefined);
