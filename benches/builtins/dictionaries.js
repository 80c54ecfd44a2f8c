"use strict";
// Objects used as maps: many keys, numeric keys, deletion and enumeration.

let sum = 0;
for (let round = 0; round < 4; round++) {
  const byName = {};
  const byId = {};
  for (let i = 0; i < 50000; i++) {
    const name = `user${(i * 7919) % 20011}`;
    byName[name] = (byName[name] ?? 0) + 1;
    byId[(i * 31) % 9973] = name;
  }
  for (const name in byName) if (byName[name] > 2) delete byName[name];
  for (let i = 0; i < 20000; i++) sum += (`user${i}` in byName ? 1 : 0) + (Object.hasOwn(byId, i) ? 1 : 0);
  sum += Object.values(byName).length + Object.keys({ ...byId }).length;
}
console.log(sum);
