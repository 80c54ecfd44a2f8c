// The static methods of Array that make one, for any source and any subclass.

function arrayOf(...items) {
  const array = constructArray(this, items.length);
  for (let index = 0; index < items.length; index++) $define(array, index, items[index]);
  array.length = items.length;
  return array;
}

function arrayFrom(source, map, thisArg) {
  if (map !== undefined) $callable(map);
  const iterate = iteratingMethod(source, Symbol.iterator);
  const plain = this === Array;
  if (iterate !== undefined) {
    const array = constructArray(this);
    let index = 0;
    for (let item of { [Symbol.iterator]: () => $call(iterate, $settle(source)) }) {
      if (map !== undefined) item = $call(map, thisArg, item, index);
      if (plain) array.push(item);
      else $define(array, index, item);
      index++;
    }
    if (!plain) array.length = index;
    return array;
  }
  const list = $toObject(source);
  const length = $lengthOf(list);
  const array = constructArray(this, length);
  $needRoom(length);
  for (let index = 0; index < length; index++) {
    const item = map === undefined ? list[index] : $call(map, thisArg, list[index], index);
    if (plain) array[index] = item;
    else $define(array, index, item);
  }
  if (!plain) array.length = length;
  return array;
}

async function arrayFromAsync(source, map, thisArg) {
  if (map !== undefined) $callable(map);
  const iterateAsync = iteratingMethod(source, Symbol.asyncIterator);
  const iterate = iterateAsync ?? iteratingMethod(source, Symbol.iterator);
  let array;
  let index = 0;
  if (iterate !== undefined) {
    array = constructArray(this);
    const key = iterateAsync === undefined ? Symbol.iterator : Symbol.asyncIterator;
    for await (const item of { [key]: () => $call(iterate, $settle(source)) }) {
      $define(array, index, map === undefined ? item : await $call(map, thisArg, item, index));
      index++;
    }
  } else {
    const list = $toObject(source);
    const length = $lengthOf(list);
    for (array = constructArray(this, length); index < length; index++) {
      const item = await list[index];
      $define(array, index, map === undefined ? item : await $call(map, thisArg, item, index));
    }
  }
  array.length = index;
  return array;
}

function constructArray(kind, length) {
  const make = kind === Array || $isConstructor(kind) ? kind : Array;
  return length === undefined ? new make() : new make(length);
}

function iteratingMethod(source, key) {
  if (source === undefined || source === null) throw new TypeError(`${source} is not iterable`);
  const method = source[key] ?? undefined;
  if (method !== undefined) $callable(method);
  return method;
}
