// Reads a JSON array of programs, runs each on Node, and prints the logs of each.

import { json } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";

const AsyncFunction = (async () => {}).constructor;
const results = [];
for (const program of await json(process.stdin)) {
  const logs = [];
  const pending = [];
  const asynchronous = /\b(await|async|Promise)\b/.test(program);
  const echo = (value) => {
    const copy = JSON.parse(JSON.stringify([value]))[0];
    if (value === undefined) return undefined;
    return asynchronous ? new Promise((resolve) => pending.push(() => resolve(copy))) : copy;
  };
  new AsyncFunction("console", "echo", `"use strict";${program}`)({ log: (line) => logs.push(line) }, echo);
  for (await nextTurn(); pending.length > 0; await nextTurn()) pending.shift()();
  results.push(logs);
}
console.log(JSON.stringify(results));
