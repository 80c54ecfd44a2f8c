"use strict";
// Large maps and sets, and a cache that drops its oldest entry.

const cache = new Map();
const seen = new Set();
let sum = 0;
for (let i = 0; i < 300000; i++) {
  const key = (i * 7919) % 5003;
  if (!cache.delete(key) && cache.size > 2000) cache.delete(cache.keys().next().value);
  cache.set(key, i);
  seen.add(i % 100003);
}
for (let round = 0; round < 5; round++) {
  seen.forEach((value) => (sum += value & 1));
  for (const [key, value] of cache) sum += key ^ value;
}
console.log(sum + new Set([...seen].map((n) => `k${n % 5000}`)).size);
