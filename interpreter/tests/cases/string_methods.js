const show = (...values) => console.log(JSON.stringify(values));
const failure = (action) => { try { action(); } catch (error) { return `${error.name}: ${error.message}`; } };

show("abc".at(-1), "abc".at(-4), "abc".charAt(-1), "abc".charCodeAt(3), "😀".codePointAt(0), "😀".codePointAt(1));
show("abcdef".slice(-3, -1), "abcdef".slice(4, 2), "abcdef".substring(4, 1), "abcdef".substr(-3, 2), "abc".substr(1));
show("\ufeff a \n".trim(), " a ".trimLeft(), " a ".trimEnd(), "a".concat(1, null), [..."a😀"]);
show("5".padStart(3, 0), "a".padEnd(6, "x€"), "é".padStart(3), "a".padEnd(5, ""), "ab".repeat(3), "".repeat(1e10));
show(String(), String(Symbol("s")), typeof new String("a"), String.fromCharCode(65601, 8364), String.fromCodePoint(128512));
show(String.raw`a\n${1}b${2}`, "v2".includes(2), "abc".startsWith("bc", 1), "abc".endsWith("ab", 2), "a".endsWith("ba"));

// Searching, in each form of text and needle.
const narrow = "ab".repeat(50) + "abababababc";
for (const text of [narrow, narrow + "€"]) {
  show(text.indexOf("c"), text.indexOf("bc"), text.indexOf("ababababc"), text.indexOf("c€"), text.indexOf("", 500));
  show(text.lastIndexOf("ab"), text.lastIndexOf("ab", 5), text.lastIndexOf("ababababab"), text.lastIndexOf(""));
}

show("a,b,,".split(","), "a, b".split(", ", 1), "".split(","), "".split(""), "ab".split(""), "a undefined".split());
show("a.b.".replace(".", "[$&$`$'$$$1]"), "a.b.".replaceAll(".", "-"), "ab".replaceAll("", "-"), "aaa".replaceAll("aa", "b"));
show("x-y-z".replaceAll("-", (found, at, whole) => echo(at) + whole.length));

show("Straße".toUpperCase(), "ÿµ".toUpperCase(), "ΟΔΟΣ".toLowerCase(), "aB@[".toLowerCase(), "é\ud800é".toUpperCase());
show("i".toLocaleUpperCase("de-DE"), "é".normalize("NFD").length, "e\u0301".normalize() === "é", "ﬁ".normalize("NFKC"));
show("a\ud800".isWellFormed(), "😀".isWellFormed(), "a\ud800".toWellFormed());

show(encodeURIComponent("a b&é😀"), encodeURI("/a b?c=é#d"), decodeURIComponent("%E2%82%AC%2f+"), decodeURI("%2f%20"));
show(escape("a é€+"), unescape("%u20AC%E9%zz%"));
show(failure(() => decodeURIComponent("%C0%80")), failure(() => decodeURI("%E2%82")), failure(() => encodeURI("\ud800")));
show(failure(() => "a".repeat(-1)), failure(() => String.fromCodePoint(1.5)));
show(failure(() => "a".includes(/a/)), failure(() => "".trim.call(null)));

//: ["c",null,"",null,128512,56832]
//: ["de","","bcd","de","bc"]
//: ["a","a "," a","a1null",["a","😀"]]
//: ["005","ax€x€x","  é","a","ababab",""]
//: ["","Symbol(s)","object","A€","😀"]
//: ["a\\n1b2",true,true,true,false]
//: [110,109,102,-1,111]
//: [108,4,100,111]
//: [110,109,102,110,112]
//: [108,4,100,112]
//: [["a","b","",""],["a"],[""],[],["a","b"],["a undefined"]]
//: ["a[.ab.$$1]b.","a-b-","-a-b-","ba"]
//: ["x6y8z"]
//: ["STRASSE","ŸΜ","οδος","ab@[","É\ud800É"]
//: ["I",2,true,"fi"]
//: [false,true,"a�"]
//: ["a%20b%26%C3%A9%F0%9F%98%80","/a%20b?c=%C3%A9#d","€/+","%2f "]
//: ["a%20%E9%u20AC+","€é%zz%"]
//: ["URIError: URI malformed","URIError: URI malformed","URIError: URI malformed"]
//: ["RangeError: Invalid count value: -1","RangeError: Invalid code point 1.5"]
//: ["TypeError: First argument to String.prototype.includes must not be a regular expression","TypeError: String.prototype.trim called on null or undefined"]
