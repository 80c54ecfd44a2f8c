// Stacks name the script's own file, so these lines are not Node's.
class NotFound extends Error {
  constructor(id) {
    super(`no ${id}`, { cause: 404 });
    this.id = id;
  }
}
function find(id) {
  return new NotFound(echo(id));
}
console.log({ error: find("o7") });
//: {
//:   error: NotFound [Error]: no o7
//:       at find (plan.js:9:10)
//:       at plan.js:11:22 {
//:     id: 'o7',
//:     [cause]: 404
//:   }
//: }
function mark(target) {
  Error.captureStackTrace(target, mark);
  return target.stack;
}
console.log(mark({ name: "Mark" }));
//: Mark
//:     at plan.js:24:13
console.log(Error.isError(find(1)), Error.isError(Object.create(Error.prototype)));
//: true false
