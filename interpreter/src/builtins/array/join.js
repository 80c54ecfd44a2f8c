// Making text of any array-like object.

function arrayJoin(separator) {
  const list = $toObject(this);
  const length = $lengthOf(list);
  return joinElements(list, length, separator === undefined ? "," : `${separator}`, (item) => item);
}

function arrayToLocaleString(locales, options) {
  const list = $toObject(this);
  return joinElements(list, $lengthOf(list), ",", (item) => item.toLocaleString(locales, options));
}

function arrayToString() {
  const list = $toObject(this);
  const join = list.join;
  return $call(typeof join === "function" ? join : Object.prototype.toString, list);
}

// An array that contains itself is empty text there, as in Node.
function joinElements(list, length, separator, show) {
  if ($setJoining(list, true)) return "";
  try {
    let text = "";
    for (let index = 0; index < length; index++) {
      if (index > 0) text += separator;
      const item = list[index];
      if (item !== undefined && item !== null) text += `${show(item)}`;
    }
    return text;
  } finally {
    $setJoining(list, false);
  }
}
