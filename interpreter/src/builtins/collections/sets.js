// The methods that combine and compare sets. The argument may be anything with `size`, `has` and `keys`.

function setUnion(argument) {
  const keys = setArgument(this, "union", argument).keys();
  const union = new Set(keysOfSet(this));
  for (const key of keys) union.add(key);
  return union;
}

function setIntersection(argument) {
  const other = setArgument(this, "intersection", argument);
  const common = new Set();
  if ($setSize(this) <= other.size) {
    for (const key of keysOfSet(this)) if ($call(other.has, argument, key)) common.add(key);
  } else {
    for (const key of other.keys()) if ($call(Set.prototype.has, this, key)) common.add(key);
  }
  return common;
}

function setDifference(argument) {
  const other = setArgument(this, "difference", argument);
  const rest = new Set(keysOfSet(this));
  if (rest.size <= other.size) {
    for (const key of rest) if ($call(other.has, argument, key)) rest.delete(key);
  } else {
    for (const key of other.keys()) rest.delete(key);
  }
  return rest;
}

function setSymmetricDifference(argument) {
  const keys = setArgument(this, "symmetricDifference", argument).keys();
  const either = new Set(keysOfSet(this));
  for (const key of keys) {
    if ($call(Set.prototype.has, this, key)) either.delete(key);
    else either.add(key);
  }
  return either;
}

function setIsSubsetOf(argument) {
  const other = setArgument(this, "isSubsetOf", argument);
  if ($setSize(this) > other.size) return false;
  for (const key of keysOfSet(this)) if (!$call(other.has, argument, key)) return false;
  return true;
}

function setIsSupersetOf(argument) {
  const other = setArgument(this, "isSupersetOf", argument);
  if ($setSize(this) < other.size) return false;
  for (const key of other.keys()) if (!$call(Set.prototype.has, this, key)) return false;
  return true;
}

function setIsDisjointFrom(argument) {
  const other = setArgument(this, "isDisjointFrom", argument);
  if ($setSize(this) <= other.size) {
    for (const key of keysOfSet(this)) if ($call(other.has, argument, key)) return false;
  } else {
    for (const key of other.keys()) if ($call(Set.prototype.has, this, key)) return false;
  }
  return true;
}

// Whatever a subclass overrides.
function keysOfSet(set) {
  return $call(Set.prototype.values, set);
}

function setArgument(receiver, method, argument) {
  $setSize(receiver, method);
  const size = $isObject(argument) ? +argument.size : NaN;
  if (size !== size) throw new TypeError(`The argument of ${method} must be a Set, or have size, has and keys`);
  if (size <= -1) throw new RangeError(`${size} is an invalid size`);
  const has = argument.has;
  $callable(has);
  const keys = argument.keys;
  $callable(keys);
  return { size: $toInteger(size), has, keys: () => $loopOver($call(keys, argument)) };
}
