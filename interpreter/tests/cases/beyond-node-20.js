// What Node 20 lacks, or does otherwise than a durable run must.
const { promise, resolve } = Promise.withResolvers();
console.time("wait");
setTimeout(resolve, 40 * 864e5, "woke");
console.log(await promise, performance.now() / 864e5);
//: woke 40
console.timeEnd("wait");
//: wait: 960:00:00.000 (h:mm:ss.mmm)
console.log(await Promise.try((a) => a + 1, 1), await Promise.try(() => null.a).catch((error) => error.name));
//: 2 TypeError
const forgotten = [1, 2].map((id) => echo({ id }));
console.log(forgotten, structuredClone(forgotten)[1].id);
//: [ { id: 1 }, { id: 2 } ] 2
