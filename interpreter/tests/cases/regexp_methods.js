const show = (...values) => console.log(JSON.stringify(values));
const failure = (action) => { try { action(); } catch (error) { return `${error.name}: ${error.message}`; } };

const date = /(?<year>\d{4})-(?<month>\d\d)(-x)?/d.exec("on 2024-03");
show(date, date.index, date.input, date.groups, date.indices, date.indices.groups);
show("a1b22".match(/\d+/g), "ab".match(/\d/g), "a.b".match("."), "a€b".search(/b/), "😀".match(/(?:)/gu).length);
show(String(new RegExp("a/[/]\n", "yig")), new RegExp("").source, RegExp(/a/g, "m").flags, /a/s.dotAll);

// `lastIndex` and a half-used iterator outlast a pause.
const word = /\w+/g;
const pairs = "a=1 b=2".matchAll(/(\w)=(\d)/g);
show(word.exec("ab cd"), pairs.next().value, echo(word.lastIndex), word.exec("ab cd"), [...pairs], pairs.next());
show(word.test("ab cd"), word.lastIndex, [..."ab".matchAll(/x*/g)].map((found) => found.index));
const sticky = /a/y;
show("aaba".replace(sticky, "-"), sticky.lastIndex, "aaba".replace(/a/gy, "-"), "bab".split(sticky));

show("2024-03".replace(/(?<y>\d+)-(\d+)(x)?/, "$2/$<y>$<no>$3$01$10$4$0$<"), "ab".replace(/a/, "$<a>"), "ab".replace(/x*/g, "-"));
show("a1".replace(/(?<d>\d)(x)?/, (...values) => JSON.stringify(values)));
show("a, b;c".split(/\s*([,;])\s*/), "abc".split(/(?:)/, 2), "aXb".split(/(?=X)/), "".split(/x/), "".split(/x*/), " a".split(/\s+/));

// A replacer pauses at every match, and each call is made once.
let calls = 0;
show("x".repeat(70).replace(/x/g, (_, at) => (calls++, echo(at % 10))), calls);

// A subclass's `exec` is honoured.
class Counting extends RegExp {
  exec(text) {
    calls += echo(1);
    return super.exec(text);
  }
}
const counting = new Counting("(?<d>\\d)", "g");
show("a1b2".replace(counting, "<$<d>$1>"), "a1b".split(counting), "a1".match(counting), "a1".search(counting), calls);

show(failure(() => new RegExp("(")), failure(() => new RegExp("a", "x")));
show(failure(() => "a".replaceAll(/a/, "")), failure(() => "a".matchAll(/a/)));

//: [["2024-03","2024","03",null],3,"on 2024-03",{"year":"2024","month":"03"},[[3,10],[3,7],[8,10],null],{"year":[3,7],"month":[8,10]}]
//: [["1","22"],null,["a"],2,2]
//: ["/a\\/[/]\\n/giy","(?:)","m",true]
//: [["ab"],["a=1","a","1"],2,["cd"],[["b=2","b","2"]],{"done":true}]
//: [false,0,[0,1,2]]
//: ["-aba",1,"--ba",["b","b"]]
//: ["03/2024202420240$4$0$<","$<a>b","-a-b-"]
//: ["a[\"1\",\"1\",null,1,\"a1\",{\"d\":\"1\"}]"]
//: [["a",",","b",";","c"],["a","b"],["a","Xb"],[""],[],["","a"]]
//: ["0123456789012345678901234567890123456789012345678901234567890123456789",70]
//: ["a<11>b<22>",["a","1","b"],["1"],1,79]
//: ["SyntaxError: Invalid regular expression: /(/: Unterminated group","SyntaxError: Invalid flags supplied to RegExp constructor 'x'"]
//: ["TypeError: String.prototype.replaceAll called with a non-global RegExp argument","TypeError: String.prototype.matchAll called with a non-global RegExp argument"]
