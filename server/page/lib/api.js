// Requests to the server, with the token.

import { objectOf, parseExcept } from "./json.js";

/** @import { Json } from "./json.js" */
/** @import { Problem } from "./types.js" */

/** The keys whose values belong to scripts and tools, and are kept as JSON text. */
const OPAQUE = new Set(["args", "output", "result", "value", "schema", "outputSchema", "sourceMap", "host"]);

const TOKEN = "planscript.token";

export const token = {
  get: () => localStorage.getItem(TOKEN),
  set: (/** @type {string} */ secret) => localStorage.setItem(TOKEN, secret),
  forget: () => localStorage.removeItem(TOKEN),
};

/** A refusal by the server or, with the status 0, no answer from it. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{ error: { name: string, message: string }, problems?: Problem[] }} body
   */
  constructor(status, { error, problems = [] }) {
    super(error.message.replace(/^\p{Ll}(?=\p{Ll}* )/u, (letter) => letter.toUpperCase()));
    this.name = error.name;
    this.status = status;
    this.problems = problems;
  }

  /** Whether the same request may well succeed in a moment. */
  get isPassing() {
    return [0, 429, 502, 503, 504].includes(this.status);
  }
}

const unreachable = () => new Refusal(0, { error: { name: "Unreachable", message: "The server cannot be reached." } });

/** @param {string} text */
export const decode = (text) => parseExcept(text, OPAQUE);

/**
 * A path with each value encoded: route`runs/${id}`.
 * @param {TemplateStringsArray} parts
 * @param {...string} values
 */
export const route = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

/**
 * A path with those parameters that have a value.
 * @param {string} path
 * @param {Record<string, string | number | null | undefined>} parameters
 */
export function withQuery(path, parameters) {
  const given = Object.entries(parameters).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/**
 * Gives a successful response, or throws a `Refusal`.
 * @param {string} path
 * @param {RequestInit} init
 */
export async function send(path, init) {
  const headers = { ...init.headers, Authorization: `Bearer ${token.get()}` };
  const response = await fetch(`api/${path}`, { ...init, headers, cache: "no-store" }).catch(() => null);
  if (!response) throw unreachable();
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  const error = { name: "Error", message: `The server answered with the status ${response.status}.` };
  throw new Refusal(response.status, body?.error?.message ? body : { error });
}

/** @param {Response} response */
async function read(response) {
  const text = await response.text().catch(() => Promise.reject(unreachable()));
  return decode(text || "null");
}

/**
 * @param {string} path
 * @param {AbortSignal} [signal]
 */
export const get = (path, signal) => send(path, { signal }).then(read);

/**
 * @param {string} path
 * @param {Record<string, Json | undefined>} [fields]
 * @param {Record<string, string>} [headers]
 */
export function post(path, fields = {}, headers = {}) {
  const body = objectOf(Object.entries(fields));
  return send(path, { method: "POST", body, headers: { ...headers, "Content-Type": "application/json" } }).then(read);
}

/** Gives a function that starts a run. Asked twice for the same, as after a lost answer, it starts only one. */
export function starter() {
  let [last, key] = ["", ""];
  /** @param {Record<string, Json | undefined>} fields */
  return async (fields) => {
    if (last !== JSON.stringify(fields))
      [last, key] = [JSON.stringify(fields), crypto.getRandomValues(new Uint32Array(4)).join("-")];
    return /** @type {string} */ ((await post("runs", fields, { "Idempotency-Key": key })).id);
  };
}
