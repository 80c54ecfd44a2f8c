// What lowered code and native functions leave to script, so that it can pause at no cost.

function listOf(iterable) {
  const list = [];
  for (const value of iterable) list.push(value);
  return list;
}

function drain(iterator, next) {
  const list = [];
  for (let result; !(result = iteratorResult($call(next, iterator))).done; ) list.push(result.value);
  return list;
}

function iteratorResult(result) {
  if (!$isObject(result)) throw new TypeError(`Iterator result ${String(result)} is not an object`);
  return result;
}

function templateObject(strings, raw) {
  return Object.freeze(Object.defineProperty(strings, "raw", { value: Object.freeze(raw) }));
}

function enumMember(enumeration, name, value) {
  $define(enumeration, name, value);
  if (typeof value === "number") $define(enumeration, value, name);
}

// A callback's answer in the form that an array's loop can use at once.
function loopAnswer(answer) {
  answer = $settle(answer);
  if (!Array.isArray(answer)) return answer;
  const list = [];
  for (let i = 0, length = $lengthOf(answer); i < length; i++) if (i in answer) list.push(answer[i]);
  return list;
}
