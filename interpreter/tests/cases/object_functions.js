const show = (...values) => console.log(JSON.stringify(values));
const thrown = (action) => { try { action(); } catch (error) { return error.name; } };

const mixed = Object.defineProperty({ b: 1, 2: 2, a: 3, 1: 4, [Symbol.iterator]: 5 }, "hidden", { value: 6 });
show(Object.keys(mixed), Object.values(mixed), Object.entries("hi"), Object.getOwnPropertyNames(mixed));
show(Object.getOwnPropertySymbols(Object.assign({}, null, mixed)).length, thrown(() => Object.keys(null)));
show(Object.getOwnPropertyDescriptors({ a: 1, get b() {} }), Object.getOwnPropertyDescriptor([], "length"));
show(Object.fromEntries([["a", 1], [0, 2], ["a", 3], ["__proto__", 4]]), Object.fromEntries(new Map([[null, 1]])));
show(Object.fromEntries([["a"], { 0: ["b"], 1: 2 }]), thrown(() => Object.fromEntries([1])));
show(Object.groupBy(["__proto__", "x", "x"], (word) => word), Object.groupBy("abc", (_, index) => index % 2));

const written = [];
show(Object.assign({ set b(value) { written.push([value, this.a]); } }, { a: 1, b: 2 }, { a: 3 }).a, written);
show(thrown(() => Object.assign(Object.freeze({ a: 1 }), { a: 2 })), Object.assign([1, 2], { length: 1 }));

for (const restrict of [(x) => x, Object.preventExtensions, Object.seal, Object.freeze]) {
  const list = restrict([1]);
  show(Object.isExtensible(list), Object.isSealed(list), Object.isFrozen(list), thrown(() => (list[0] = 2)), list);
}

const parent = { inherited: 1 };
const child = Object.create(parent, { own: { value: 2, enumerable: true } });
show(child.__proto__ === parent, parent.isPrototypeOf(child), Object.hasOwn(child, "inherited"), child.hasOwnProperty("own"));
show(thrown(() => Object.setPrototypeOf(parent, child)), thrown(() => Object.create(1)), Object.getPrototypeOf(Object.prototype));
show(thrown(() => Object.defineProperty({}, "a", { get() {}, value: 1 })), Object.is(NaN, NaN), Object.is(0, -0));
show([null, 1, "", [], () => {}, new Map(), [].values().drop(0)].map((value) => Object.prototype.toString.call(value)));

//: [["1","2","b","a"],[4,2,1,3],[["0","h"],["1","i"]],["1","2","b","a","hidden"]]
//: [1,"TypeError"]
//: [{"a":{"value":1,"writable":true,"enumerable":true,"configurable":true},"b":{"enumerable":true,"configurable":true}},{"value":0,"writable":true,"enumerable":false,"configurable":false}]
//: [{"0":2,"a":3,"__proto__":4},{"null":1}]
//: [{"b":2},"TypeError"]
//: [{"__proto__":["__proto__"],"x":["x","x"]},{"0":["a","c"],"1":["b"]}]
//: [3,[[2,1]]]
//: ["TypeError",[1]]
//: [true,false,false,null,[2]]
//: [false,false,false,null,[2]]
//: [false,true,false,null,[2]]
//: [false,true,true,"TypeError",[1]]
//: [true,true,false,true]
//: ["TypeError","TypeError",null]
//: ["TypeError",true,false]
//: [["[object Null]","[object Number]","[object String]","[object Array]","[object Function]","[object Map]","[object Iterator Helper]"]]
