// Numbers, times and names in plain words.

const UNITS = /** @type {const} */ ([
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
]);
const relative = new Intl.RelativeTimeFormat("en");
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

/** @param {number} value */
export const number = (value) => value.toLocaleString("en");

/**
 * "1 call", "2 calls".
 * @param {number} amount
 * @param {string} noun
 */
export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

/** @param {number} millis */
export function duration(millis) {
  if (millis < 1000) return `${Math.max(0, Math.round(millis))} ms`;
  if (millis < 60_000) return `${(millis / 1000).toFixed(millis < 10_000 ? 1 : 0)} s`;
  if (millis < 3_600_000) return `${Math.round(millis / 60_000)} min`;
  return millis < 172_800_000
    ? `${Math.round(millis / 3_600_000)} h`
    : `${number(Math.round(millis / 86_400_000))} days`;
}

/**
 * "5 minutes ago", "in 2 days".
 * @param {string} timestamp
 */
export function fromNow(timestamp) {
  const millis = Date.parse(timestamp) - Date.now();
  const [unit, size] = UNITS.find(([, size]) => Math.abs(millis) >= size) ?? [];
  if (unit && size) return relative.format(Math.round(millis / size), unit);
  return millis > 2000 ? "in under a minute" : "just now";
}

/** @param {string} timestamp */
export const moment = (timestamp) => calendar.format(new Date(timestamp));

/**
 * `orderId` and `order_id` become "Order id".
 * @param {string} name
 */
export function humanize(name) {
  const words = name
    .replace(/(\p{Ll})(\p{Lu})(?!\p{Lu})/gu, (_, a, b) => `${a} ${b.toLowerCase()}`)
    .replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}
