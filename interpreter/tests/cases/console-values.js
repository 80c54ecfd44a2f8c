console.log(1, -0, "text", null, undefined, Symbol("s"), [-0, "it's", `"it's"`, "\n\x01\ud800"]);
//: 1 -0 text null undefined Symbol(s) [ -0, "it's", `"it's"`, '\n\x01\ud800' ]
console.log({ a: { b: { c: { d: 1 } } }, "a-b": [[[[]]]], [Symbol("k")]: 1, ["__proto__"]: 2 });
//: {
//:   a: { b: { c: [Object] } },
//:   'a-b': [ [ [Array] ] ],
//:   ['__proto__']: 2,
//:   [Symbol(k)]: 1
//: }
console.log([1, , , 4, ,], Object.assign([1], { extra: true }), new Array(5));
//: [ 1, <2 empty items>, 4, <1 empty item> ] [ 1, extra: true ] [ <5 empty items> ]
console.log(Array.from({ length: 102 }, (_, index) => index * 7));
//: [
//:     0,   7,  14,  21,  28,  35,  42,  49,  56,  63,  70,  77,
//:    84,  91,  98, 105, 112, 119, 126, 133, 140, 147, 154, 161,
//:   168, 175, 182, 189, 196, 203, 210, 217, 224, 231, 238, 245,
//:   252, 259, 266, 273, 280, 287, 294, 301, 308, 315, 322, 329,
//:   336, 343, 350, 357, 364, 371, 378, 385, 392, 399, 406, 413,
//:   420, 427, 434, 441, 448, 455, 462, 469, 476, 483, 490, 497,
//:   504, 511, 518, 525, 532, 539, 546, 553, 560, 567, 574, 581,
//:   588, 595, 602, 609, 616, 623, 630, 637, 644, 651, 658, 665,
//:   672, 679, 686, 693,
//:   ... 2 more items
//: ]
console.log("the quick brown fox jumps over 日本語 lazy dogs 😀 again and again".split(" "));
//: [
//:   'the',    'quick',
//:   'brown',  'fox',
//:   'jumps',  'over',
//:   '日本語', 'lazy',
//:   'dogs',   '😀',
//:   'again',  'and',
//:   'again'
//: ]
console.log({ text: "first line of a long text\n".repeat(3) });
//: {
//:   text: 'first line of a long text\n' +
//:     'first line of a long text\n' +
//:     'first line of a long text\n'
//: }
console.log(new Map([[{ id: 1 }, new Set([1])]]), new Map([[1, 2]]).entries(), new Set("ab").values(), new WeakSet());
//: Map(1) { { id: 1 } => Set(1) { 1 } } [Map Entries] { [ 1, 2 ] } [Set Iterator] { 'a', 'b' } WeakSet { <items unknown> }
console.log(new Date(0), new Date(NaN), /a\/b/gi, new Number(1), new String("ab"), Object(Symbol("s")));
//: 1970-01-01T00:00:00.000Z Invalid Date /a\/b/gi [Number: 1] [String: 'ab'] [Symbol: Symbol(s)]
class Point { x = 1; #hidden = 2; }
class Stack extends Array {}
class Tagged { get [Symbol.toStringTag]() { return echo("Tag"); } }
console.log(new Point(), Stack.of(1), new Tagged(), Object.create(null), Point, Stack, Math);
//: Point { x: 1 } Stack(1) [ 1 ] Tagged [Tag] {} [Object: null prototype] {} [class Point] [class Stack extends Array] Object [Math] {}
console.log(function named() {}, () => {}, Object.assign(function* walk() {}, { a: 1 }), (function* () {})());
//: [Function: named] [Function (anonymous)] [GeneratorFunction: walk] { a: 1 } Object [Generator] {}
console.log({ get a() {}, set b(value) {}, get c() {}, set c(value) {} });
//: { a: [Getter], b: [Setter], c: [Getter/Setter] }
const loop = { name: "loop" };
loop.self = [loop];
console.log(loop);
//: <ref *1> { name: 'loop', self: [ [Circular *1] ] }
console.log(new URL("https://example.com/a?b=1"), `${new URLSearchParams()}`, new URLSearchParams());
//: URL {
//:   href: 'https://example.com/a?b=1',
//:   origin: 'https://example.com',
//:   protocol: 'https:',
//:   username: '',
//:   password: '',
//:   host: 'example.com',
//:   hostname: 'example.com',
//:   port: '',
//:   pathname: '/a',
//:   search: '?b=1',
//:   searchParams: URLSearchParams { 'b' => '1' },
//:   hash: ''
//: }  URLSearchParams {}
console.log([{ [Symbol.for("nodejs.util.inspect.custom")]: (depth) => `custom at ${echo(depth)}` }]);
//: [ custom at 1 ]
