// The loops of the iterator helpers. `this` is iterable, and the arguments have been checked.

function* iteratorMap(map) {
  let index = 0;
  for (const item of this) yield map(item, index++);
}

function* iteratorFilter(test) {
  let index = 0;
  for (const item of this) if (test(item, index++)) yield item;
}

function* iteratorFlatMap(map) {
  let index = 0;
  for (const item of this) for (const inner of $flatten(map(item, index++))) yield inner;
}

function* iteratorTake(count) {
  if (count === 0) return $close(this);
  for (const item of this) {
    yield item;
    if (--count === 0) return;
  }
}

function* iteratorDrop(count) {
  for (const item of this) if (count-- <= 0) yield item;
}

function iteratorForEach(visit) {
  let index = 0;
  for (const item of this) visit(item, index++);
}

function iteratorSome(test) {
  let index = 0;
  for (const item of this) if (test(item, index++)) return true;
  return false;
}

function iteratorEvery(test) {
  let index = 0;
  for (const item of this) if (!test(item, index++)) return false;
  return true;
}

function iteratorFind(test) {
  let index = 0;
  for (const item of this) if (test(item, index++)) return item;
}

function iteratorReduce(combine, ...initial) {
  let total = initial[0];
  let index = 0;
  for (const item of this) {
    total = index === 0 && initial.length === 0 ? item : combine(total, item, index);
    index++;
  }
  if (index === 0 && initial.length === 0) throw new TypeError("Reduce of a done iterator with no initial value");
  return total;
}
