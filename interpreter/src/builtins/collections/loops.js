// The loops over maps and sets that may run a script's own code.

function fillMap(entries) {
  const set = this.set;
  $callable(set);
  for (const entry of entries) $call(set, this, $entry(entry)[0], entry[1]);
  return this;
}

function fillSet(keys) {
  const add = this.add;
  $callable(add);
  for (const key of keys) $call(add, this, key);
  return this;
}

function mapForEach(visit, thisArg) {
  $mapSize(this, "forEach");
  $callable(visit);
  // Two iterators in step make no array for each entry.
  const keys = $call(Map.prototype.keys, this);
  for (const value of $call(Map.prototype.values, this)) $call(visit, thisArg, value, $step(keys), this);
}

function setForEach(visit, thisArg) {
  $setSize(this, "forEach");
  $callable(visit);
  for (const key of $call(Set.prototype.values, this)) $call(visit, thisArg, key, key, this);
}

function mapGroupBy(items, keyOf) {
  $callable(keyOf);
  const groups = new Map();
  let index = 0;
  for (const item of items) {
    const key = keyOf(item, index++);
    const group = groups.get(key);
    if (group === undefined) groups.set(key, [item]);
    else group.push(item);
  }
  return groups;
}
