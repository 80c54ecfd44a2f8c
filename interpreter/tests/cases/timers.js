const order = [];
const sleep = (delay) => new Promise((wake) => setTimeout(wake, delay));
setTimeout((...args) => order.push(args.join("")), 20, "a", "b");
setTimeout(() => order.push("one"), 1);
setTimeout(() => order.push("zero"), 0);
clearTimeout(setTimeout(() => order.push("cleared"), 5));
clearTimeout(undefined);
await sleep(60);
console.log(order);
//: [ 'one', 'zero', 'ab' ]

let ticks = 0;
await new Promise((done) => {
  const interval = setInterval(() => ++ticks === 3 && done(clearInterval(interval)), 5);
});
clearInterval(setInterval(() => ticks++, 5));
await sleep(40);
console.log(ticks);
//: 3
