"use strict";
// Generators in pipelines, with delegation and by hand.

function* range(end) { for (let i = 0; i < end; i++) yield i; }
function* mapped(source, change) { for (const value of source) yield change(value); }
function* twice(end) { yield* range(end); yield* range(end); }
let sum = 0;
for (const value of mapped(range(600000), (n) => n * 2)) sum += value;
for (const value of twice(100000)) sum += value;
for (let numbers = range(300000), step; !(step = numbers.next()).done; ) sum += step.value;
console.log(sum + [...range(200000)].length);
