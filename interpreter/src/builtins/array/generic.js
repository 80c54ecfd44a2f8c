// The methods of Array.prototype for any array-like object.
// https://tc39.es/ecma262/#sec-properties-of-the-array-prototype-object

function arrayAt(position) {
  const list = $toObject(this);
  const index = indexWithin(position, $lengthOf(list));
  return index < 0 ? undefined : list[index];
}

function arrayConcat(...parts) {
  const list = $toObject(this);
  const array = new ($arrayClass(list))(0);
  let length = 0;
  for (const part of [list, ...parts]) {
    // A list of pending calls is as good as any other, so a tool's promise is not waited for.
    const spreads = $isObject(part) && !$isToolPromise(part) && part[Symbol.isConcatSpreadable];
    if (spreads === undefined ? $isArray(part) : spreads) {
      const count = $lengthOf(part);
      copyElements(part, 0, array, length, checkedLength(length + count) - length);
      length += count;
    } else {
      $define(array, length++, part);
    }
  }
  array.length = length;
  return array;
}

function arrayCopyWithin(target, start, end) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  const to = $toPosition(target, length, 0);
  const from = $toPosition(start, length, 0);
  const count = Math.min($toPosition(end, length, length) - from, length - to);
  moveElements(list, from, to, count, from < to && to < from + count);
  return list;
}

function arrayFill(value, start, end) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  const from = $toPosition(start, length, 0);
  const to = $toPosition(end, length, length);
  $needRoom(to - from);
  for (let index = from; index < to; index++) list[index] = value;
  return list;
}

function arrayFlat(depth) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  const levels = depth === undefined ? 1 : $toInteger(depth);
  const array = new ($arrayClass(list))(0);
  flattenElements(list, length, levels, array, 0);
  return array;
}

function flattenElements(list, length, levels, array, end) {
  for (let index = 0; index < length; index++) {
    if (!(index in list)) continue;
    const item = list[index];
    if (levels > 0 && $isArray(item)) end = flattenElements(item, item.length, levels - 1, array, end);
    else $define(array, end++, item);
  }
  return end;
}

function arrayIncludes(wanted, start) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  for (let index = length && $toPosition(start, length, 0); index < length; index++) {
    const item = list[index];
    if (item === wanted || (item !== item && wanted !== wanted)) return true;
  }
  return false;
}

function arrayIndexOf(wanted, start) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  for (let index = length && $toPosition(start, length, 0); index < length; index++) {
    if (index in list && list[index] === wanted) return index;
  }
  return -1;
}

function arrayLastIndexOf(wanted, ...start) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  const last = length > 0 && start.length > 0 ? $toInteger(start[0]) : -1;
  for (let index = last < 0 ? length + last : Math.min(last, length - 1); index >= 0; index--) {
    if (index in list && list[index] === wanted) return index;
  }
  return -1;
}

function arrayPop() {
  const list = $toObject(this);
  const length = $lengthOf(list);
  const last = length > 0 ? list[length - 1] : undefined;
  replaceElements(list, length, Math.max(length - 1, 0), Math.min(length, 1), []);
  return last;
}

function arrayPush(...items) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  return replaceElements(list, length, length, 0, items);
}

function arrayReverse() {
  const list = $toObject(this);
  for (let low = 0, high = $lengthOf(list) - 1; low < high; low++, high--) {
    const hasLow = low in list;
    const lowItem = hasLow && list[low];
    const hasHigh = high in list;
    if (hasHigh) list[low] = list[high];
    else if (hasLow) delete list[low];
    if (hasLow) list[high] = lowItem;
    else if (hasHigh) delete list[high];
  }
  return list;
}

function arrayShift() {
  const list = $toObject(this);
  const length = $lengthOf(list);
  const first = length > 0 ? list[0] : undefined;
  replaceElements(list, length, 0, Math.min(length, 1), []);
  return first;
}

function arraySlice(start, end) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  const from = $toPosition(start, length, 0);
  return sliceElements(list, from, Math.max($toPosition(end, length, length) - from, 0));
}

function arraySplice(...args) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  const start = $toPosition(args[0], length, 0);
  const count = splicedCount(args, length, start);
  const removed = sliceElements(list, start, count);
  replaceElements(list, length, start, count, args.slice(2));
  return removed;
}

function arrayToReversed() {
  const list = $toObject(this);
  const last = $lengthOf(list) - 1;
  return Array.from({ length: last + 1 }, (_, index) => list[last - index]);
}

function arrayToSpliced(...args) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  const start = $toPosition(args[0], length, 0);
  const items = args.slice(2);
  const growth = items.length - splicedCount(args, length, start);
  return Array.from({ length: length + growth }, (_, index) =>
    index < start ? list[index] : index < start + items.length ? items[index - start] : list[index - growth],
  );
}

function arrayUnshift(...items) {
  const list = $toObject(this);
  return replaceElements(list, $lengthOf(list), 0, 0, items);
}

function arrayWith(position, value) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  const wanted = $toInteger(position);
  const changed = indexWithin(wanted, length);
  if (changed < 0) throw new RangeError(`Invalid index : ${wanted}`);
  return Array.from({ length }, (_, index) => (index === changed ? value : list[index]));
}

// Negative if the position, which may count from the end, is outside the array.
function indexWithin(position, length) {
  const index = $toInteger(position);
  return index < 0 ? index + length : index < length ? index : -1;
}

function checkedLength(length) {
  if (length > 2 ** 53 - 1) throw new TypeError("Invalid array length");
  return length;
}

function splicedCount(args, length, start) {
  const count = Math.min(args.length === 1 ? length : Math.max($toInteger(args[1]), 0), length - start);
  checkedLength(length - count + Math.max(args.length - 2, 0));
  return count;
}

function copyElements(source, from, target, to, count) {
  for (let offset = 0; offset < count; offset++) {
    if (from + offset in source) $define(target, to + offset, source[from + offset]);
  }
}

function sliceElements(list, from, count) {
  const array = new ($arrayClass(list))(count);
  copyElements(list, from, array, 0, count);
  array.length = count;
  return array;
}

function moveElements(list, from, to, count, backwards) {
  for (let step = 0; step < count; step++) {
    const offset = backwards ? count - 1 - step : step;
    if (from + offset in list) list[to + offset] = list[from + offset];
    else delete list[to + offset];
  }
}

// Puts the items in place of `count` elements, and gives the new length.
function replaceElements(list, length, start, count, items) {
  const newLength = checkedLength(length - count + items.length);
  if (newLength !== length) {
    moveElements(list, start + count, start + items.length, length - start - count, newLength > length);
  }
  while (length > newLength) delete list[--length];
  for (let offset = 0; offset < items.length; offset++) list[start + offset] = items[offset];
  list.length = newLength;
  return newLength;
}
