"use strict";
// Arithmetic, bit operations and indexing in plain loops.

function sieve(limit) {
  const marks = new Array(limit).fill(true);
  for (let i = 2; i * i < limit; i++) if (marks[i]) for (let j = i * i; j < limit; j += i) marks[j] = false;
  return marks.filter(Boolean).length;
}
function distance(a, b) {
  let row = Array.from({ length: b.length + 1 }, (_, i) => i);
  for (let i = 1; i <= a.length; i++) {
    const next = [i];
    for (let j = 1; j <= b.length; j++) next[j] = Math.min(row[j] + 1, next[j - 1] + 1, row[j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
    row = next;
  }
  return row[b.length];
}
let hash = 0;
for (let i = 0; i < 2000000; i++) hash = ((hash << 5) - hash + i) | 0;
console.log(hash + sieve(1000000) + distance("kitten".repeat(130), "sitting".repeat(130)));
