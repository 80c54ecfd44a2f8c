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
  const stream = $isStream(collection) ? Iterator.from(collection) : undefined;
  const items = stream ? [] : $items(collection, variables);
  const most = limit ? Math.max(1, Math.floor(limit)) : Infinity;
  return { items, count: items.length, stream, variables, starts: [], limit: most };
}

// The passes with a stream's next item, once that has arrived, or an error value if the stream fails.
function $more(passes, place) {
  return passes.stream ? $try(place, () => $readTo(passes, passes.count + 1)) : passes;
}

// Reads on until there are this many passes, or the stream has ended.
function $readTo(passes, count) {
  while (passes.count < count && !passes.isRead) {
    const { done, value } = passes.stream.next();
    if (done) passes.isRead = true;
    else passes.count = passes.items.push($items([value], passes.variables)[0]);
  }
  return passes;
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

function $loop(index, passes) {
  const start = { index: index + 1, index0: index, first: index === 0 };
  if (!passes) return start;
  if (passes.stream) return passes.limit === Infinity ? $streamLoop(start, passes) : { ...start, last: false };
  const length = passes.count;
  return { ...start, length, last: index === length - 1, revindex: length - index, revindex0: length - index - 1 };
}

// `last` waits for the stream's next item, and the others for its end.
function $streamLoop(start, passes) {
  return {
    ...start,
    get length() { return $readTo(passes, Infinity).count; },
    get last() { return $readTo(passes, start.index + 1).count === start.index; },
    get revindex() { return this.length - start.index0; },
    get revindex0() { return this.length - start.index; },
  };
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

// The file of this name. With `start` and `end`, `files` are all that fit that pattern, so any other is `missing`.
function $fileNamed(name, files, start, end, missing) {
  if (Object.hasOwn(files, name)) return files[name];
  if (!end) return $fail(`${$asText(name)} was not loaded: before the run, the name could only be ${Object.keys(files).join(" or ")}`);
  if (/[/\\]/.test(name.slice(start.length))) {
    return $fail(`${JSON.stringify(name)} was not loaded: the computed part of "${start}*${end}" cannot hold a folder`);
  }
  return missing ?? $fail(`There is no file ${name}`);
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
