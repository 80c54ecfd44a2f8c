class Order { total = 5; get lazy() { return 1; } }
const shared = { at: new Date(0), pattern: /a/g };
const original = { shared, again: shared, list: [1, , shared, ,], table: new Map([[shared, new Set([shared])]]), order: new Order() };
original.self = original;
Object.defineProperty(original, "fetched", { enumerable: true, get: () => echo({ id: 7 }) });
const copy = structuredClone(original);
console.log(copy.self === copy, copy.shared !== shared, copy.again === copy.shared, copy.table.get(copy.shared).has(copy.shared));
//: true true true true
console.log(copy.list, copy.order, copy.fetched, copy.shared.at !== shared.at);
//: [
//:   1,
//:   <1 empty item>,
//:   { at: 1970-01-01T00:00:00.000Z, pattern: /a/g },
//:   <1 empty item>
//: ] { total: 5 } { id: 7 } true
const error = structuredClone(Object.assign(new RangeError("far", { cause: [1] }), { code: 1 }));
console.log(error instanceof RangeError, error.message, error.cause, error.code);
//: true far [ 1 ] undefined
for (const value of [{ run() {} }, Symbol("s"), new WeakMap()]) {
  try { structuredClone(value); } catch ({ name, message }) { console.log(name, message); }
//: DataCloneError run() {} could not be cloned.
//: DataCloneError Symbol(s) could not be cloned.
//: DataCloneError #<WeakMap> could not be cloned.
}
