//! The `@data` commands, and assigning to a part of a variable.

// What `[]` in a path stands for.
function $lastIndex(array) {
  if (!Array.isArray(array) || array.length === 0) $fail("`[]` needs an array that has an element");
  return array.length - 1;
}

// The key that a step of a path means in `holder`.
function $keyIn(holder, step) {
  const key = step === $lastIndex ? $lastIndex(holder) : $unmarked(step);
  if (typeof key !== "string" && typeof key !== "number") $fail(`A step of a path must be a string or a number, not ${$kindOf(key)}`);
  if (typeof holder !== "object" || holder === null) $fail(`Cannot set "${key}" on ${$kindOf(holder)}`);
  return key;
}

function $own(object, key) {
  return Object.hasOwn(object, key) ? object[key] : undefined;
}

function $put(object, key, value) {
  if (key === "__proto__") Object.defineProperty(object, key, { value, writable: true, enumerable: true, configurable: true });
  else object[key] = value;
}

// `target` after a command, for the part of its path from `depth` on.
function $applied(target, command, depth) {
  if (depth === command.path.length) return $changedBy(command.name, target, ...command.values);
  const step = command.path[depth];
  const holder = target === undefined ? (typeof step === "number" ? [] : {}) : target;
  const key = $keyIn(holder, step);
  const value = $applied($own(holder, key), command, depth + 1);
  $put(holder, key, value);
  if (value === undefined) delete holder[key];
  return holder;
}

// A copy of `target` with `value` at `path`.
function $changed(target, path, value, depth = 0) {
  if (depth === path.length) return value;
  const key = $keyIn(target, path[depth]);
  const copy = Array.isArray(target) ? [...target] : { ...target };
  $put(copy, key, $changed($own(target, key), path, value, depth + 1));
  return copy;
}

function $changedBy(name, target, a, b) {
  const as = (kind, empty) => {
    const value = target === undefined ? empty : target;
    if ($kindOf(value) !== kind) $fail(`The target of \`${name}\` must be ${kind}, but it is ${$kindOf(value)}`);
    return value;
  };
  const changing = (change) => {
    const array = as("an array", []);
    change(array);
    return array;
  };
  const string = () => as("a string", "");
  const number = () => as("a number");
  const present = () => target ?? $fail(`The target of \`${name}\` is ${$kindOf(target)}`);
  // JSON would turn NaN into `null`.
  const operand = () => (Number.isNaN(Number(a)) ? $fail(`\`${name}\` needs a number, not ${$asText(a) ?? "nothing"}`) : Number(a));
  switch (name) {
    case "set": return a;
    case "delete": return undefined;
    case "push": return changing((array) => array.push(a));
    case "unshift": return changing((array) => array.unshift(a));
    case "concat": return changing((array) => [].concat(Array.isArray(a) ? a : [a]).forEach((item) => array.push(item)));
    case "pop": return changing((array) => array.pop());
    case "shift": return changing((array) => array.shift());
    case "reverse": return as("an array", []).reverse();
    case "sort": return as("an array", []).sort();
    case "sortWith": return as("an array", []).sort(a);
    case "at": return as("an array", []).at(a);
    case "arraySlice": return as("an array", []).slice(a, b);
    case "merge": return $merged(as("an object", {}), a, false);
    case "deepMerge": return $merged(as("an object", {}), a, true);
    case "text": return Array.isArray(target) ? changing((array) => array.push(a)) : string() + a;
    case "append": return string() + a;
    case "toUpperCase": return string().toUpperCase();
    case "toLowerCase": return string().toLowerCase();
    case "trim": return string().trim();
    case "trimStart": return string().trimStart();
    case "trimEnd": return string().trimEnd();
    case "slice": return string().slice(a, b);
    case "substring": return string().substring(a, b);
    case "replace": return string().replace(a, b);
    case "replaceAll": return string().replaceAll(a, b);
    case "split": return string().split(a);
    case "charAt": return string().charAt(a);
    case "repeat": return string().repeat(a);
    case "add": return typeof target === "string" ? target + a : number() + operand();
    case "subtract": return number() - operand();
    case "multiply": return number() * operand();
    case "divide": return operand() === 0 ? $fail("Division by zero") : number() / a;
    case "increment": return number() + 1;
    case "decrement": return number() - 1;
    case "min": return Math.min(number(), operand());
    case "max": return Math.max(number(), operand());
    case "and": return present() && a;
    case "or": return present() || a;
    case "not": return !present();
    case "bitAnd": return number() & a;
    case "bitOr": return number() | a;
    default: return ~number();
  }
}

function $merged(target, source, isDeep) {
  if (!$isPlain(source)) $fail(`Only an object can be merged, not ${$kindOf(source)}`);
  for (const key of Object.keys(source)) {
    const [old, value] = [$own(target, key), source[key]];
    $put(target, key, isDeep && $isPlain(old) && $isPlain(value) ? $merged(old, value, true) : value);
  }
  return target;
}
