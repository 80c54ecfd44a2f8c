"use strict";
// Throwing and catching, through calls and finally blocks.

class Invalid extends Error {
  constructor(field) { super(`${field} is invalid`); this.field = field; }
}
const check = (n) => {
  if (n % 3 === 0) throw new Invalid("total");
  return n % 3 === 1 ? null.length : n;
};
let sum = 0;
for (let i = 0; i < 150000; i++) {
  try {
    sum += [i].map(check)[0];
  } catch (error) {
    sum += error instanceof Invalid ? error.message.length : 1;
  } finally {
    sum++;
  }
}
console.log(sum);
