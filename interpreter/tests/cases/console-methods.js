console.log("%s has %d items, %i%% of %f: %j %O%c %s %x", "cart", "3", 42.9, "1.5kg", { a: [1] }, [{}], "color: red");
//: cart has 3 items, 42% of 1.5: {"a":[1]} [ {} ] %s %x
console.log("%s and %s", { a: { b: 1 } }, { toString: () => echo("own") }, "rest");
//: { a: [Object] } and own rest
console.log("100%", 5, "%s");
//: 100% 5 %s
console.log("%o", [1]);
//: [ 1, [length]: 1 ]
console.log();
//:
console.dir({ a: { b: { c: { d: 1 } } } }, { depth: null });
//: {
//:   a: { b: { c: { d: 1 } } }
//: }
console.dir({ b: 1, a: 2 }, { compact: false, sorted: true });
//: {
//:   a: 2,
//:   b: 1
//: }
console.assert(true, "never");
console.assert(false, "%d left", 2);
//: Assertion failed: 2 left
console.count();
//: default: 1
console.count(echo("default"));
//: default: 2
console.countReset();
console.count();
//: default: 1
console.group("outer");
//: outer
console.warn(echo("two\nlines"));
//:   two
//:   lines
console.groupEnd();
console.groupEnd();
console.table([{ id: 1, name: "日本" }, { id: 2, tags: [1, 2, 3, 4] }, 7]);
//: ┌─────────┬────┬────────┬──────────────────────────────┬────────┐
//: │ (index) │ id │ name   │ tags                         │ Values │
//: ├─────────┼────┼────────┼──────────────────────────────┼────────┤
//: │ 0       │ 1  │ '日本' │                              │        │
//: │ 1       │ 2  │        │ [ 1, 2, 3, ... 1 more item ] │        │
//: │ 2       │    │        │                              │ 7      │
//: └─────────┴────┴────────┴──────────────────────────────┴────────┘
console.table({ x: { a: 1, b: 2 } }, ["b"]);
//: ┌─────────┬───┐
//: │ (index) │ b │
//: ├─────────┼───┤
//: │ x       │ 2 │
//: └─────────┴───┘
console.table(new Map([["k", { a: 1, b: 2, c: 3 }]]));
//: ┌───────────────────┬─────┬──────────┐
//: │ (iteration index) │ Key │ Values   │
//: ├───────────────────┼─────┼──────────┤
//: │ 0                 │ 'k' │ [Object] │
//: └───────────────────┴─────┴──────────┘
console.table("plain");
//: plain
console.table(new Map([["k", 1]]).keys());
//: ┌───────────────────┬────────┐
//: │ (iteration index) │ Values │
//: ├───────────────────┼────────┤
//: │ 0                 │ 'k'    │
//: └───────────────────┴────────┘
