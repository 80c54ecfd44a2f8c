"use strict";
// Queues, splicing, copying and searching, on small and large arrays.

let sum = 0;
const queue = Array.from({ length: 20000 }, (_, i) => i);
for (let i = 0; i < 30000; i++) queue.push((queue.shift() + i) % 1000);
for (let i = 0; i < 5000; i++) queue.unshift(i);
for (let round = 0; round < 60000; round++) {
  const small = [round, 2, 3, 4].concat([5, 6]).slice(1);
  small.splice(1, 1, 7, 8);
  small[small.length] = small.indexOf(8);
  sum += small.reverse().at(-1) + [small, [1]].flat().length + (small.includes(9) ? 1 : 0);
}
for (let round = 0; round < 100; round++) sum += queue.slice().fill(1, 100).lastIndexOf(round) + Math.max(...queue.slice(0, 999));
console.log(sum);
