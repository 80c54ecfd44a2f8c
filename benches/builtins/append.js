"use strict";
// Growing long strings at either end, and reading them meanwhile.

let sum = 0;
for (let round = 0; round < 10; round++) {
  let text = "";
  for (let i = 0; i < 200000; i++) text += i % 10 ? "ab" : i;
  let list = "";
  for (let i = 0; i < 20000; i++) list = i + "," + list;
  sum += text.length + text.charCodeAt(999) + list.indexOf(",7,");
}
console.log(sum);
