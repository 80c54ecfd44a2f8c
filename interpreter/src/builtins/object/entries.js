// Making an object from what any iterable gives.

function objectFromEntries(entries) {
  const object = {};
  for (const entry of entries) {
    const key = $entry(entry)[0];
    $define(object, key, entry[1]);
  }
  return object;
}

function objectGroupBy(items, keyOf) {
  $callable(keyOf);
  const groups = Object.create(null);
  let index = 0;
  for (const item of items) {
    const key = $toKey(keyOf(item, index++));
    const group = groups[key];
    if (group === undefined) groups[key] = [item];
    else group.push(item);
  }
  return groups;
}
