//! Operators, tests and functions.

function $isPlain(value) {
  return Object.prototype.toString.call(value) === "[object Object]";
}

function $isStream(value) {
  return Object.prototype.toString.call(value) === "[object Stream]";
}

function $kindOf(value) {
  if (value === undefined || value === null) return value === null ? "none" : "missing";
  return Array.isArray(value) ? "an array" : typeof value === "object" ? "an object" : `a ${typeof value}`;
}

// Text that `escape` must leave alone is a String object.
function $unmarked(value) {
  return value instanceof String ? String(value) : value;
}

function $isIn(item, collection) {
  const within = $unmarked(collection);
  if (Array.isArray(within) || typeof within === "string") return within.includes($unmarked(item));
  return $isPlain(within) ? Object.hasOwn(within, item) : $fail(`\`in\` cannot look in ${$kindOf(within)}`);
}

function $test(name, marked, other) {
  const value = $unmarked(marked);
  switch (name) {
    case "callable": return typeof value === "function";
    case "defined": return value !== undefined;
    case "divisibleby": return value % other === 0;
    case "eq": case "equalto": case "sameas": return value === $unmarked(other);
    case "escaped": return marked instanceof String;
    case "even": return value % 2 === 0;
    case "falsy": return !value;
    case "ge": return value >= other;
    case "gt": case "greaterthan": return value > other;
    case "iterable": return Boolean(value?.[Symbol.iterator]);
    case "le": return value <= other;
    case "lower": return value.toLowerCase() === value;
    case "lt": case "lessthan": return value < other;
    case "mapping": return $isMap(value);
    case "ne": return value !== $unmarked(other);
    case "none": case "null": return value === null;
    case "number": return typeof value === "number";
    case "odd": return Math.abs(value % 2) === 1;
    case "string": return typeof value === "string";
    case "truthy": return Boolean(value);
    case "undefined": return value === undefined;
    case "upper": return value.toUpperCase() === value;
    default: return $fail(`There is no test named \`${name}\``);
  }
}

function $range(start, stop, step) {
  if (stop === undefined) return $range(0, start ?? 0);
  const numbers = [];
  for (let at = start; step < 0 ? at > stop : at < stop; at += step || 1) numbers.push(at);
  return numbers;
}

function $cycler(...items) {
  let turns = 0;
  const cycler = {
    current: null,
    next: () => (cycler.current = items[turns++ % items.length]),
    reset: () => void ((turns = 0), (cycler.current = null)),
  };
  return cycler;
}

function $joiner(separator) {
  let calls = 0;
  return () => (calls++ === 0 ? "" : separator || ",");
}
