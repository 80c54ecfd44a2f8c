const show = (...values) => console.log(JSON.stringify(values));
const thrown = (action) => { try { action(); } catch (error) { return error.name; } };

let closed = 0;
function* naturals() { try { for (let n = 0; ; n++) yield n; } finally { closed++; } }
show(naturals().drop(1).filter((n) => n % 2).map((n, index) => n * index).take(3).toArray(), closed);
show(naturals().flatMap((n) => (n % 2 ? [n, n] : new Set([n]))).take(4).reduce((sum, n) => sum + n), closed);
show(naturals().find((n) => n > 2), naturals().some((n) => n > 2), naturals().every((n) => n < 2), closed);
show(thrown(() => ["ab"].values().flatMap((text) => text).next()), thrown(() => [].values().reduce(() => {})));

class Countdown extends Iterator {
  left = 3;
  next() { return { done: this.left === 0, value: this.left-- }; }
  return() { closed++; return {}; }
}
closed = 0;
const unstarted = new Countdown().map((n) => n);
show(unstarted.return(), unstarted.return(), unstarted.next(), closed);
show(thrown(() => new Countdown().take(-1)), thrown(() => new Countdown().map()), [...new Countdown().take(0)], closed);
show([...new Countdown().drop(1)], thrown(() => new Iterator()));

const bare = { n: 0, next() { return { done: this.n > 1, value: this.n++ }; } };
const built = new Map([["a", 1]]).keys();
show(Iterator.from(bare).toArray(), Iterator.from("hi").toArray(), Iterator.from(built) === built);

//: [[0,3,10],1]
//: [4,2]
//: [3,true,false,5]
//: ["TypeError","TypeError"]
//: [{"done":true},{"done":true},{"done":true},1]
//: ["RangeError","TypeError",[],4]
//: [[2,1],"TypeError"]
//: [[0,1],["h","i"],true]
