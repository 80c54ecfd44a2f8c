"use strict";
// Default values, rest and spread in calls, and swaps.

const total = ({ price, count = 1, ...others }, [first, ...rest], ...extra) =>
  price * count + Object.keys(others).length + first + rest.length + extra.length;
function viaArguments() { return arguments.length + arguments[0]; }
let [sum, a, b] = [0, 1, 2];
for (let i = 0; i < 150000; i++) {
  const list = [a, b, i];
  sum += total({ price: i % 9, sku: "a", note: "" }, list, ...list) + viaArguments.apply(null, list) + viaArguments.call(null, 1);
  [a, b] = [b, a];
}
console.log(sum);
