async function* numbers() { yield 1; yield await echo(2); }
console.log((await Array.fromAsync(numbers(), async (x, index) => x * 10 + index)).join());
console.log((await Array.fromAsync([echo("a"), "b"])).join());
console.log((await Array.fromAsync({ length: 1, 0: Promise.resolve(3) })).join());
console.log(await Array.fromAsync(null).catch((error) => error.name));

// Pending calls stay promises in a list.
const pending = Object.freeze([]).concat(echo([1]), [echo(2)]);
console.log(JSON.stringify(await Promise.all([].concat(pending, echo([3])))));

//: 10,21
//: a,b
//: 3
//: TypeError
//: [[1],2,[3]]
