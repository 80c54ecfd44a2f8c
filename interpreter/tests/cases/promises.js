const order = [];
const note = (name) => () => void order.push(name);
Promise.resolve().then(() => Promise.resolve()).then(note("nested"));
Promise.resolve().finally(() => {}).then(note("finally"));
Promise.all([1, Promise.resolve(2)]).then(note("all"));
Promise.race([new Promise(() => {}), 1]).then(note("race"));
Promise.any([Promise.reject(1), 2]).then(note("any"));
new Promise((resolve) => resolve({ then: (done) => done() })).then(note("thenable"));
Promise.reject(1).then(note("skipped")).catch(note("caught"));
queueMicrotask(note("microtask"));
Promise.resolve().then(note(1)).then(note(2)).then(note(3)).then(note(4)).then(note(5));
await new Promise((wake) => setTimeout(wake));
console.log(order.join(" "));
//: microtask 1 all race any thenable caught 2 3 nested finally 4 5

console.log(await Promise.all([echo(1), echo(2).then((two) => echo(two + 1))]));
//: [ 1, 3 ]
console.log((await Promise.allSettled([echo(1), fail("no")])).map((each) => each.value ?? each.reason.message));
//: [ 1, 'no' ]
console.log(await Promise.any([Promise.reject(1), Promise.reject(2)]).catch((error) => [error.name, error.errors]));
//: [ 'AggregateError', [ 1, 2 ] ]
console.log(await Promise.all(5).catch((error) => error.name), await new Promise(() => { throw 1; }).catch(String));
//: TypeError 1
const cycle = Promise.resolve().then(() => cycle);
console.log(await cycle.catch((error) => error.name));
//: TypeError

class Task extends Promise {}
const task = Task.all([Task.resolve(1), 2]).finally(() => echo(0));
console.log(task instanceof Task, task, await task, task, Promise.resolve(task) === task);
//: true Task [Promise] { [ 1, 2 ] } [ 1, 2 ] Task [Promise] { [ 1, 2 ] } false
const rejected = Promise.reject("why");
rejected.catch(() => {});
console.log(rejected);
//: Promise { <rejected> 'why' }
