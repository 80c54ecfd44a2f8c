// The parts of JSON that run a script's own code: getters, toJSON, replacers and revivers.

function plainData(value, replacer) {
  let keys;
  if (Array.isArray(replacer)) {
    keys = new Set();
    for (let i = 0, length = $lengthOf(replacer); i < length; i++) {
      const item = replacer[i];
      const key = item instanceof Number ? `${item}` : $unboxForJson(item);
      if (typeof key === "string" || typeof key === "number") keys.add(`${key}`);
    }
  }
  return plainMember({ "": value }, "", typeof replacer === "function" ? replacer : undefined, keys, new Set());
}

function plainMember(holder, key, replacer, keys, open) {
  let value = $settle(holder[key]);
  if ($isObject(value)) {
    const toJSON = value.toJSON;
    if (typeof toJSON === "function") value = $settle($call(toJSON, value, key));
  }
  if (replacer) value = $settle($call(replacer, holder, key, value));
  value = $unboxForJson(value);
  if (typeof value === "function") return undefined;
  if (!$isObject(value)) return value;
  if (open.has(value)) throw new TypeError("Converting circular structure to JSON");
  open.add(value);
  const isArray = Array.isArray(value);
  const copy = isArray ? [] : {};
  if (isArray) {
    for (let i = 0, length = $lengthOf(value); i < length; i++) copy[i] = plainMember(value, `${i}`, replacer, keys, open);
  } else {
    for (const name of keys ?? Object.keys(value)) $define(copy, name, plainMember(value, name, replacer, keys, open));
  }
  open.delete(value);
  return copy;
}

function reviveJson(value, reviver) {
  return reviveMember({ "": value }, "", reviver);
}

function reviveMember(holder, key, reviver) {
  const value = holder[key];
  if ($isObject(value)) {
    const names = Array.isArray(value) ? Array.from({ length: $lengthOf(value) }, (_, i) => `${i}`) : Object.keys(value);
    for (const name of names) {
      const revived = reviveMember(value, name, reviver);
      try {
        if (revived === undefined) delete value[name];
        else $define(value, name, revived);
      } catch {
        // A member that the reviver has locked stays as it is.
      }
    }
  }
  return $call(reviver, holder, key, value);
}

async function writeOutput(value, promise) {
  try {
    $resolve(promise, JSON.stringify(await value) ?? "null");
  } catch (error) {
    $reject(promise, error);
  }
}
