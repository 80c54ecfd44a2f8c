"use strict";
// Formatting and parsing numbers and dates.

let sum = 0;
for (let i = 1; i < 60000; i++) {
  const price = (i * 7919) / 1013;
  sum += parseFloat(price.toFixed(2)) + Number(String(price)) + parseInt(i.toString(16), 16) + Math.round(Math.sqrt(price));
  const date = new Date(Date.UTC(2020, 0, i % 2000));
  date.setUTCMonth(date.getUTCMonth() + 1);
  sum += (Date.parse(date.toISOString()) % 1009) + date.getUTCDay();
}
console.log(Math.round(sum));
