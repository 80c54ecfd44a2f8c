// A method that has paused in script code goes on with what it had read, whatever has changed since.
const list = [1, 2, 3, 4];
console.log(JSON.stringify(list.slice({ valueOf: () => ((list.length = 2), echo(1)) })));
console.log([1, { toString: () => echo("two") }, [3]].join({ toString: () => echo("+") }));
console.log(Array.from({ length: 3 }, (_, index) => echo(index * 2)).join());

const objects = [{ toString: () => (objects.fill("later"), echo("first")) }, 2];
console.log(objects.join());

let reads = 0;
const source = { a: 1, get b() { delete this.b; return echo(++reads); }, c: 3 };
console.log(JSON.stringify([Object.assign({}, { z: 0 }, source, { a: 5 }), reads]));
const getters = { a: 1, get b() { delete this.b; return echo(2); } };
console.log(JSON.stringify(Object.entries(getters)));

function* pairs() { for (const key of "ab") yield [echo(key), echo(1)]; }
console.log(JSON.stringify([Object.fromEntries(pairs()), [...new Map(pairs())]]));
console.log(pairs().map(([key]) => echo(key + key)).toArray().join());

//: [2,null,null]
//: 1+two+3
//: 0,2,4
//: first,later
//: [{"z":0,"a":5,"b":1,"c":3},1]
//: [["a",1],["b",2]]
//: [{"a":1,"b":1},[["a",1],["b",1]]]
//: aa,bb
