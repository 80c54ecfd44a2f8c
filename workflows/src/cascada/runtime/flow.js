//! Loops, ordered calls, macros and files.

// Always true. The runtime cannot know the time when it reads ahead, so it starts nothing early that hangs on this.
function $isDue(time = Date.now()) {
  return time === time;
}

// Whether a pass may start: always, but reading ahead gets no further than the loop's limit allows.
function $mayStart({ starts, limit }) {
  starts.push(Date.now());
  return starts.length <= limit || $isDue(starts[starts.length - limit]);
}

// The passes of a loop with this many variables.
function $passes(collection, variables, limit) {
  const isLimit = limit === undefined || limit === null || (typeof limit === "number" && limit >= 0);
  if (!isLimit) $fail(`The limit after \`of\` must be a positive number, not ${JSON.stringify(limit)}`);
  const items = $items(collection, variables);
  return { items, count: items.length, starts: [], limit: limit ? Math.max(1, Math.floor(limit)) : Infinity };
}

function $items(collection, variables) {
  if ($isPlain(collection)) {
    if (variables !== 2) $fail("A loop over an object needs two variables, as in `for key, value in object`");
    return Object.entries(collection);
  }
  const items = collection?.[Symbol.iterator] ? [...collection] : [];
  if (variables > 1 && !items.every((item) => Array.isArray(item))) $fail("A loop with several variables needs an array of arrays");
  return items;
}

function $loop(index, length) {
  const start = { index: index + 1, index0: index, first: index === 0 };
  return length === undefined
    ? start
    : { ...start, length, last: index === length - 1, revindex: length - index, revindex0: length - index - 1 };
}

// The result of a call on a `!` path, which keeps its error.
function $onPath(paths, path, result) {
  if (result instanceof $Failure) $raise((paths[path] = result));
  return result;
}

// The arguments of a call that have names. They come last.
function $Named(values) {
  Object.assign(this, values);
}

function $argument(given, index, name) {
  const last = given[given.length - 1];
  if (index < given.length - 1) return given[index];
  return last instanceof $Named ? (Object.hasOwn(last, name) ? last[name] : undefined) : given[index];
}

function $exports({ exports = {} }) {
  $needAll(Object.values(exports));
  return exports;
}

// For each name, the versions of that block: the child's first.
function $inherit(blocks, own) {
  const all = { __proto__: null, ...blocks };
  for (const name of Object.keys(own)) all[name] = [...(all[name] ?? []), own[name]];
  return all;
}

function $block(blocks, name, level, scope) {
  if (level >= blocks[name].length) $fail(`No parent has a block "${name}" for super()`);
  return blocks[name][level](scope, blocks, level);
}
