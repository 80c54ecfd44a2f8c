"use strict";
// Construction, inheritance, accessors, private members and instanceof.

class Account {
  #cents = 0;
  history = [];
  constructor(owner) { this.owner = owner; }
  get balance() { return this.#cents / 100; }
  deposit(cents) { this.#cents += cents; return this; }
}
class Savings extends Account {
  constructor(owner, rate) { super(owner); this.rate = rate; }
  deposit(cents) { return super.deposit(cents + this.rate); }
}
let sum = 0;
for (let i = 0; i < 300000; i++) {
  const account = i % 2 ? new Account("a") : new Savings("b", i % 7);
  sum += account.deposit(i).deposit(5).balance + account.balance + (account instanceof Savings ? 1 : 0);
}
console.log(Math.round(sum));
