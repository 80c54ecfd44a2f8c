function add(a, b) { return echo(this.base + a + b); }
const bound = add.bind({ base: 100 }, 10);
console.log(add.call({ base: 1 }, 2, 3), add.apply({ base: 1 }, { length: 2, 0: 1, 1: 1 }), bound(1), bound.name, bound.length);
//: 6 3 111 bound add 1
console.log(`${add}`, `${Math.max}`, `${bound}`);
//: function add(a, b) { return echo(this.base + a + b); } function max() { [native code] } function () { [native code] }
class Pair { constructor(a, b) { this.sum = a + b; } }
console.log(new (Pair.bind(null, 1))(2));
//: Pair { sum: 3 }

const error = new TypeError({ toString: () => echo("bad") }, { cause: undefined });
console.log(`${error}`, "cause" in error, Object.keys(error), error instanceof Error, `${Error()}`);
//: TypeError: bad true [] true Error
error.stack = "mine";
console.log(error, Object.keys(error));
//: [mine] { [cause]: undefined } []
console.log(new AggregateError(new Set([1, 2]), "both").errors);
//: [ 1, 2 ]

console.log(Symbol.for("k") === Symbol.for(echo("k")), Symbol.keyFor(Symbol.for("k")), Symbol.keyFor(Symbol("k")));
//: true k undefined
console.log(Symbol().description, Symbol.iterator.toString(), [0, "a"].map(Boolean), new Boolean(0).valueOf());
//: undefined Symbol(Symbol.iterator) [ false, true ] false
console.log(globalThis.globalThis === globalThis, globalThis.NaN);
//: true NaN
