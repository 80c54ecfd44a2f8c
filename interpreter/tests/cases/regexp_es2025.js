console.log(RegExp.escape("a.b-c d\n\u2028é")); //: \x61\.b\x2dc\x20d\n\u2028é
console.log("1 a".replace(/(?<x>\d)|(?<x>[a-z])/g, "[$<x>]")); //: [1] [a]
console.log(/(?<x>\d)|(?<x>[a-z])/.exec("a").groups.x, /(?i:a)b/.test("Ab")); //: a true

// What is not implemented is refused.
for (const action of [() => RegExp.$1, () => "i".toLocaleUpperCase("tr")]) {
  try {
    action();
  } catch (error) {
    console.log(error.name);
  }
}
//: TypeError
//: RangeError
