// JSON handled as text. Parsing would round large integers and reorder keys, and an approver must see what is sent.

/** @typedef {string} Json Valid JSON text with no space around it. */
/** @typedef {"object" | "array" | "string" | "boolean" | "null" | "number"} Kind */

/** @type {Record<string, Kind>} */
const KINDS = { "{": "object", "[": "array", '"': "string", t: "boolean", f: "boolean", n: "null" };

/** Indentation stops here, or deep nesting would take quadratic space. */
const MAX_INDENT = 32;

/** @param {Json} json */
export const kindOf = (json) => KINDS[json[0]] ?? "number";

/** @param {Json} json */
export const isNested = (json) => json[0] === "{" || json[0] === "[";

/**
 * The members of an object, or the items of an array with `null` for a key.
 * @param {Json} json
 * @returns {Generator<[string | null, Json]>}
 */
export function* members(json) {
  if (!isNested(json)) return;
  for (let at = skip(json, 1); at < json.length - 1;) {
    let key = null;
    if (json[0] === "{") {
      const end = endOfString(json, at);
      key = JSON.parse(json.slice(at, end));
      at = skip(json, end);
    }
    const end = endOfValue(json, at);
    yield [key, json.slice(at, end)];
    at = skip(json, end);
  }
}

/** @param {Json | undefined} json */
export const fieldsOf = (json = "{}") => new Map(Array.from(members(json), ([key, value]) => [key ?? "", value]));

/** @param {Json | undefined} json */
export const itemsOf = (json = "[]") => Array.from(members(json), ([, value]) => value);

/**
 * Every key and string, at any depth.
 * @param {Json} json
 * @returns {Generator<string>}
 */
export function* strings(json) {
  for (let at = json.indexOf('"'); at >= 0;) {
    const end = endOfString(json, at);
    yield JSON.parse(json.slice(at, end));
    at = json.indexOf('"', end);
  }
}

/**
 * An object of those members that have a value.
 * @param {Iterable<[string, Json | undefined]>} entries
 * @returns {Json}
 */
export function objectOf(entries) {
  const given = [...entries].filter(([, value]) => value !== undefined);
  return `{${given.map(([key, value]) => `${JSON.stringify(key)}:${value}`).join(",")}}`;
}

/**
 * Parses a document, but leaves the values of some keys as text.
 * @param {string} text
 * @param {Set<string>} opaque
 */
export function parseExcept(text, opaque) {
  const pieces = [];
  let copied = 0;
  for (let at = text.indexOf('"'); at >= 0;) {
    let end = endOfString(text, at);
    if (text[end] === ":" && opaque.has(text.slice(at + 1, end - 1))) {
      const start = skip(text, end);
      end = endOfValue(text, start);
      pieces.push(text.slice(copied, start), JSON.stringify(text.slice(start, end)));
      copied = end;
    }
    at = text.indexOf('"', end);
  }
  return JSON.parse(pieces.join("") + text.slice(copied));
}

/**
 * The same JSON with one member to a line.
 * @param {Json} json
 */
export function pretty(json) {
  let [text, depth, hasOpened] = ["", 0, false];
  const newLine = () => `\n${"  ".repeat(Math.min(depth, MAX_INDENT))}`;
  for (let at = 0; at < json.length;) {
    const token = json.slice(at, json[at] === '"' ? endOfString(json, at) : at + 1);
    at += token.length;
    if (token <= " ") continue;
    const closes = token === "}" || token === "]";
    if (closes) depth--;
    if (closes !== hasOpened) text += newLine();
    hasOpened = isNested(token);
    if (hasOpened) depth++;
    text += token === "," ? `,${newLine()}` : token === ":" ? ": " : token;
  }
  return text;
}

/**
 * Passes over space and separators.
 * @param {string} text
 * @param {number} at
 */
function skip(text, at) {
  while (text[at] <= " " || text[at] === "," || text[at] === ":") at++;
  return at;
}

/**
 * @param {string} text
 * @param {number} start
 */
function endOfString(text, start) {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at + 1;
}

/**
 * @param {string} text
 * @param {number} start
 */
function endOfValue(text, start) {
  let [at, depth] = [start, 0];
  while (at < text.length) {
    const c = text[at];
    const closes = c === "}" || c === "]";
    if (depth === 0 && at > start && (closes || c === "," || c <= " ")) break;
    if (closes) depth--;
    else if (c === "{" || c === "[") depth++;
    at = c === '"' ? endOfString(text, at) : at + 1;
  }
  return at;
}
