// URL, URLSearchParams, atob, btoa and crypto.
const fails = (run) => { try { run(); } catch (error) { return error.name; } };
const url = new URL("../b c?q=a%20b&q=é#top", "HTTPS://user:pw@Bücher.example:443/x/y/z");
console.log(url.href);
//: https://user:pw@xn--bcher-kva.example/x/b%20c?q=a%20b&q=%C3%A9#top
console.log(url.origin, url.host, url.port === "", url.pathname, url.search, url.hash, url.username);
//: https://xn--bcher-kva.example xn--bcher-kva.example true /x/b%20c ?q=a%20b&q=%C3%A9 #top user
const params = url.searchParams;
console.log(params === url.searchParams, params.get("q"), params.getAll("q").join(), params.get("x"), params.size);
//: true a b a b,é null 2
params.append("page", { toString: () => "1&2" });
params.set("q", "x y");
url.port = 8080;
url.protocol = "not a scheme";
console.log(`${url}`);
//: https://user:pw@xn--bcher-kva.example:8080/x/b%20c?q=x+y&page=1%262#top
url.search = "?z=1&a=2&z=0";
params.sort();
console.log([...params].join(" "), params.has("z", "0"), params.has("z", "5"), JSON.stringify({ url }));
//: a,2 z,1 z,0 true false {"url":"https://user:pw@xn--bcher-kva.example:8080/x/b%20c?a=2&z=1&z=0#top"}
params.delete("z");
params.delete("a", 2);
console.log(url.href);
//: https://user:pw@xn--bcher-kva.example:8080/x/b%20c#top
url.href = "http://example.com/?k=v";
console.log(JSON.stringify(Object.fromEntries(params)), [...params.keys()].join(), [...params.values()].join());
//: {"k":"v"} k v
console.log(`${new URLSearchParams({ a: 1, b: [1, 2], c: undefined, 7: "\ud800~*" })}`, `${new URLSearchParams(new Map([["k", "v"]]))}`);
//: 7=%EF%BF%BD%7E*&a=1&b=1%2C2&c=undefined k=v
const growing = new URLSearchParams("?a=1"), seen = [];
growing.forEach((value, name) => { seen.push(name + value); if (name === "a") growing.append("b", 2); });
console.log(seen.join(), `${new URLSearchParams(growing)}`, fails(() => new URLSearchParams([["a"]])));
//: a1,b2 a=1&b=2 TypeError
console.log(URL.canParse("/a"), URL.canParse("/a", "http://b"), fails(() => new URL("nowhere")), fails(() => (url.href = "")));
//: false true TypeError TypeError
console.log(btoa("héllo"), atob(" aOls\nbG8= "), atob("YQ"), fails(() => btoa("€")), fails(() => atob("YQ=")), fails(() => atob("Y")));
//: aOlsbG8= héllo a InvalidCharacterError InvalidCharacterError InvalidCharacterError
const id = crypto.randomUUID();
console.log(/^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(id), id !== crypto.randomUUID());
//: true true
