"use strict";
// Async functions, chains, combinators and async iteration.

const double = async (n) => n * 2;
async function* pages(count) { for (let i = 0; i < count; i++) yield await double(i); }
async function main() {
  let sum = 0;
  for (let i = 0; i < 200000; i++) sum += await double(i);
  for (let round = 0; round < 50; round++) {
    const all = await Promise.all(Array.from({ length: 1000 }, (_, i) => double(i).then((n) => n + 1)));
    sum += all[999];
  }
  for await (const page of pages(50000)) sum += page;
  console.log(sum);
}
main();
