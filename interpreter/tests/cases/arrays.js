const show = (...values) => console.log(JSON.stringify(values));
const thrown = (action) => { try { action(); } catch (error) { return error.name; } };

// Each method gives the same on a dense array, on a subclass and on an array-like object.
class List extends Array {}
const calls = [
  ["at", -1], ["at", 9], ["includes", NaN], ["includes", undefined], ["includes", "a" + "b", -4], ["indexOf", NaN],
  ["indexOf", -0], ["indexOf", undefined], ["lastIndexOf", 0], ["lastIndexOf", 0, -2], ["lastIndexOf", 0, -9],
  ["join"], ["join", "→"], ["slice", 1, -1], ["slice", 4, 2], ["splice"], ["splice", -2], ["splice", 0, 1, 7, 8],
  ["splice", 1, 2, 7], ["toSpliced", 1, undefined, 7], ["toSpliced", 3], ["with", -1, 7], ["toReversed"], ["reverse"],
  ["fill", 7, 1, "3"], ["copyWithin", 1, 0, 3], ["push", 7, 8], ["pop"], ["shift"], ["unshift", 7, 8], ["flat"],
];
for (const [method, ...args] of calls) {
  const dense = [0, , "ab", NaN, 0];
  const outcomes = [dense, Object.assign(new List(), dense), { ...dense, length: 5 }].map((list) => {
    const result = Array.prototype[method].apply(list, args);
    return JSON.stringify([result === list ? "this" : result, Array.from(list), Object.keys(list).filter((key) => key < 9)]);
  });
  console.log(method, new Set(outcomes).size, outcomes[0]);
}

show(Array(2).length, Array("2"), Array.of(2), thrown(() => Array(-1)), thrown(() => [].with(0, 1)));
show(Array.from("a😀"), Array.from(new Set([1, 2]), (x, i) => x * i), Array.from({ length: 2 }, (_, i) => i));
show(thrown(() => Array.from(null)), thrown(() => Array.from([], 3)), Array.from(5));
show([1].concat(2, [3, [4]], { length: 1, 0: 5, [Symbol.isConcatSpreadable]: true }, { a: 1 }));
show([1, [2, , [3, [4]]]].flat(), [1, [2, [3, [4]]]].flat(Infinity), [[1]].flat(0));
show([List.of(1).slice(), List.from([1]).concat(2), List.of(1).toReversed()].map((list) => list instanceof List));
class Plainly extends Array { static get [Symbol.species]() { return Array; } }
show([Plainly.of(1).slice(), Plainly.of(1).map((x) => x)].map((list) => list instanceof Plainly));
show(Object.freeze(["a"]).includes("a"), thrown(() => Object.freeze([]).push(1)), Array.isArray(Array.prototype));

const cycle = [1, [2]];
cycle[1].push(cycle, { toString: () => cycle.join("!") });
show(cycle.join("-"), `${cycle}`, [null, undefined, true, 1.5, {}].join());
const fragile = [1, Symbol()];
show(thrown(() => fragile.join()), fragile.fill(2).concat([[3]]).join(), fragile.fill([4]).join());

const last = [];
last[2 ** 32 - 1] = "no element";
show(last[2 ** 32 - 1], last.length);

const queue = [];
for (let i = 0; i < 40; i++) queue.unshift(i), queue.push(i), i % 3 && queue.shift();
show(queue.length, queue.slice(0, 3), [...queue.entries()].at(-1));

//: at 1 [0,[0,null,"ab",null,0],["0","2","3","4"]]
//: at 1 [null,[0,null,"ab",null,0],["0","2","3","4"]]
//: includes 1 [true,[0,null,"ab",null,0],["0","2","3","4"]]
//: includes 1 [true,[0,null,"ab",null,0],["0","2","3","4"]]
//: includes 1 [true,[0,null,"ab",null,0],["0","2","3","4"]]
//: indexOf 1 [-1,[0,null,"ab",null,0],["0","2","3","4"]]
//: indexOf 1 [0,[0,null,"ab",null,0],["0","2","3","4"]]
//: indexOf 1 [-1,[0,null,"ab",null,0],["0","2","3","4"]]
//: lastIndexOf 1 [4,[0,null,"ab",null,0],["0","2","3","4"]]
//: lastIndexOf 1 [0,[0,null,"ab",null,0],["0","2","3","4"]]
//: lastIndexOf 1 [-1,[0,null,"ab",null,0],["0","2","3","4"]]
//: join 1 ["0,,ab,NaN,0",[0,null,"ab",null,0],["0","2","3","4"]]
//: join 1 ["0→→ab→NaN→0",[0,null,"ab",null,0],["0","2","3","4"]]
//: slice 1 [[null,"ab",null],[0,null,"ab",null,0],["0","2","3","4"]]
//: slice 1 [[],[0,null,"ab",null,0],["0","2","3","4"]]
//: splice 1 [[],[0,null,"ab",null,0],["0","2","3","4"]]
//: splice 1 [[null,0],[0,null,"ab"],["0","2"]]
//: splice 1 [[0],[7,8,null,"ab",null,0],["0","1","3","4","5"]]
//: splice 1 [[null,"ab"],[0,7,null,0],["0","1","2","3"]]
//: toSpliced 1 [[0,7,null,"ab",null,0],[0,null,"ab",null,0],["0","2","3","4"]]
//: toSpliced 1 [[0,null,"ab"],[0,null,"ab",null,0],["0","2","3","4"]]
//: with 1 [[0,null,"ab",null,7],[0,null,"ab",null,0],["0","2","3","4"]]
//: toReversed 1 [[0,null,"ab",null,0],[0,null,"ab",null,0],["0","2","3","4"]]
//: reverse 1 ["this",[0,null,"ab",null,0],["0","1","2","4"]]
//: fill 1 ["this",[0,7,7,null,0],["0","1","2","3","4"]]
//: copyWithin 1 ["this",[0,0,null,"ab",0],["0","1","3","4"]]
//: push 1 [7,[0,null,"ab",null,0,7,8],["0","2","3","4","5","6"]]
//: pop 1 [0,[0,null,"ab",null],["0","2","3"]]
//: shift 1 [0,[null,"ab",null,0],["1","2","3"]]
//: unshift 1 [7,[7,8,0,null,"ab",null,0],["0","1","2","4","5","6"]]
//: flat 1 [[0,"ab",null,0],[0,null,"ab",null,0],["0","2","3","4"]]
//: [2,["2"],[2],"RangeError","RangeError"]
//: [["a","😀"],[0,2],[0,1]]
//: ["TypeError","TypeError",[]]
//: [[1,2,3,[4],5,{"a":1}]]
//: [[1,2,[3,[4]]],[1,2,3,4],[[1]]]
//: [[true,true,false]]
//: [[false,false]]
//: [true,"TypeError",true]
//: ["1-2,,","1,2,,",",,true,1.5,[object Object]"]
//: ["TypeError","2,2,3","4,4"]
//: ["no element",0]
//: [54,[39,36,33],[53,39]]
