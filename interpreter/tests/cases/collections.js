const show = (...values) => console.log(JSON.stringify(values, (_, value) => (value instanceof Map || value instanceof Set ? [...value] : value)));
const thrown = (action) => { try { action(); } catch (error) { return error.name; } };

const map = new Map([[NaN, "nan"], [-0, "zero"], ["a" + "b", "text"], [1, "one"], ["1", "digit"]]);
show(map.get(0 / 0), map.get(0), map.get("ab"), map.get(1), map.size, Object.is([...map.keys()][1], 0));
show(new Map(map).delete(1), map.has(1), new Set("hello"), new Set(map.values()).size, new Map(["x"].entries()));
show(thrown(() => Map()), thrown(() => new Map([1])), thrown(() => new Set(1)), thrown(() => map.get.call(new Set())));

// A loop sees what is added while it runs, and not what is deleted.
const numbers = new Map(Array.from({ length: 30 }, (_, index) => [index, -index - 1]));
const seen = [];
numbers.forEach((value, key) => {
  seen.push([key, value]);
  if (key === 1) for (let other = 0; other < 29; other++) numbers.delete(other);
  if (key === 29) numbers.clear(), numbers.set("last", 0);
});
show(seen);

class Lower extends Set { add(word) { return super.add(word.toLowerCase()); } }
show(new Lower(["A", "a"]), Map.groupBy([1, 2, 3], (number) => number % 2 === 0));

const [left, right] = [new Set([1, 2, 3]), new Set([4, 3, 2, 5])];
const evens = { size: Infinity, has: (number) => number % 2 === 0, keys() {} };
show(left.union(right), left.intersection(right), right.intersection(left), left.intersection(evens));
show(left.difference(right), right.difference(left), left.symmetricDifference(new Map([[1, 0], [9, 0]])));
show(left.isSubsetOf(right), right.isSupersetOf(new Set([5])), left.isDisjointFrom(evens), thrown(() => left.union([1])));

const [weak, key, symbol] = [new WeakMap(), {}, Symbol()];
show(weak.set(key, 1).set(symbol, 2).get(key), weak.get({}), weak.has(1), new WeakSet([key]).has(key));
show(thrown(() => weak.set("text", 1)), thrown(() => weak.set(Symbol.for("shared"), 1)));

//: ["nan","zero","text","one",5,true]
//: [true,true,["h","e","l","o"],5,[[0,"x"]]]
//: ["TypeError","TypeError","TypeError","TypeError"]
//: [[[0,-1],[1,-2],[29,-30],["last",0]]]
//: [["a"],[[false,[1,3]],[true,[2]]]]
//: [[1,2,3,4,5],[2,3],[2,3],[2]]
//: [[1],[4,5],[2,3,9]]
//: [false,true,false,"TypeError"]
//: [1,null,false,true]
//: ["TypeError","TypeError"]
