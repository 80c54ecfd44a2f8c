// Order of evaluation, scopes and classes, with a pause wherever one can fall.

let a = 1;
console.log(a + echo((a = 10)) + a, [a++, echo(a), a]); //: 21 [ 10, 11, 11 ]

const box = { n: 1, get twice() { return echo(this.n) * 2; }, set twice(v) { this.n = echo(v) / 2; } };
box.twice += box.n++ + echo(3);
console.log(box.n, `${{ toString: () => echo("hook") }}:${box.n}`); //: 3 hook:3

const closures = [];
for (let i = 0; i < 3; i++) closures.push(() => echo(i));
for (var j = 0; j < 2; j++) closures.push(() => j);
console.log(closures.map((f) => f())); //: [ 0, 1, 2, 2, 2 ]

function exits() {
  const trail = [];
  outer: for (const n of [1, 2, 3]) {
    for (;;) {
      try {
        try {
          if (n === 1) continue outer;
          if (n === 2) break;
          return trail;
        } finally {
          trail.push(echo(n));
        }
      } finally {
        trail.push("f");
      }
    }
  }
}
console.log(exits().join("")); //: 1f2f3f

function* numbers() {
  try {
    console.log(yield echo(1), yield* [2]);
  } finally {
    console.log(echo("closed"));
  }
}
const [first, fallback = echo(9)] = numbers(); //: closed
console.log(first, fallback); //: 1 2

class Shape {
  static count = echo(0);
  #name;
  constructor(name) { this.#name = name; Shape.count++; }
  get name() { return this.#name; }
  static has(value) { return #name in value; }
}
class Square extends Shape {
  side = echo(2);
  constructor() { (() => super(echo("square")))(); }
  get name() { return `${super.name} ${this.side}`; }
}
console.log(new Square().name, Shape.count, Shape.has({})); //: square 2 1 false

const tag = (strings) => strings;
const site = () => tag`a${1}\n`;
console.log(site() === site(), site().raw); //: true [ 'a', '\\n' ]

const asked = [];
console.log([3, 1, 2].sort((x, y) => (asked.push(`${x}${y}`), echo(x - y))), asked.join()); //: [ 1, 2, 3 ] 13,21,23,21
const many = Array.from({ length: 200 }, (_, i) => [(i * 37) % 11, i]).sort((x, y) => x[0] - y[0]);
console.log(many.every(([key, i], at) => !at || key > many[at - 1][0] || (key === many[at - 1][0] && i > many[at - 1][1]))); //: true

let text = "";
for (let i = 0; i < 100; i++) text = `(${text})`;
const branch = text + "é";
text += "€";
console.log(text.length, text.slice(98, 102), branch.at(-1), text.at(-1)); //: 201 (()) é €

const counts = {};
for (let i = 0; i < 100; i++) counts[`k${i}`] = i;
for (let i = 0; i < 98; i++) delete counts[`k${i}`];
counts[7] = counts.k98;
console.log(counts); //: { '7': 98, k98: 98, k99: 99 }

const parent = { shared: 1 };
const child = Object.create(parent);
const before = child.shared;
parent.shared = 2;
console.log(before, child.shared, JSON.stringify({ child, at: { toJSON: echo } })); //: 1 2 {"child":{},"at":"at"}
