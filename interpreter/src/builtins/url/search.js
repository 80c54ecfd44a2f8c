//! Walking a `URLSearchParams`, which may change on the way.

function* searchEntries() {
  for (let index = 0, pair; (pair = $searchPair(this, index)); index++) yield pair;
}

function* searchKeys() {
  for (const pair of $call(searchEntries, this)) yield pair[0];
}

function* searchValues() {
  for (const pair of $call(searchEntries, this)) yield pair[1];
}

function searchForEach(callback, thisArg) {
  $callable(callback);
  for (const pair of $call(searchEntries, this)) $call(callback, thisArg, pair[1], pair[0], this);
}
