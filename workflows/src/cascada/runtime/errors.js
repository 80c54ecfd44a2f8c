//! Error values.
//! The runtime reads ahead with unknown values, and stops at a `throw` in a branch on one. So the helpers throw only
//! through `$fail` and `$raise`.

// An error value. `missing` is a name that the context lacks, which becomes a cause wherever it is used.
function $Failure(causes, missing) {
  this.causes = causes;
  this.missing = missing;
}

// What `#` shows of an error value, or of one of its causes.
function $Report(fields) {
  Object.assign(this, fields);
}

// The value of `work`, or else an error value. `place` is "file:line:column".
function $try(place, work) {
  try {
    return work();
  } catch (thrown) {
    return $placed(thrown instanceof $Failure ? thrown : new $Failure([$cause(thrown)]), place);
  }
}

// A TypeError may quote the script, where each variable has a number.
function $cause(error) {
  const message = error instanceof TypeError ? error.message.replace(/(\w)\$\d+/g, "$1") : error.message;
  return { error, report: new $Report({ message, name: error.name }) };
}

function $placed(failure, place) {
  const parts = place.split(":");
  const [colno, lineno] = [Number(parts.pop()), Number(parts.pop())];
  for (const { report } of failure.causes) {
    if (report.lineno === undefined) Object.assign(report, { lineno, colno, path: parts.join(":") });
  }
  return failure;
}

// One error value with the causes of all those among `values`, if there are any.
function $failureIn(values) {
  const failures = values.filter((value) => value instanceof $Failure);
  if (failures.length === 0) return undefined;
  const causes = ({ causes, missing }) => causes ?? $cause(new ReferenceError(`Unknown variable or function: ${missing}`));
  return new $Failure([...new Set(failures.flatMap(causes))]);
}

function $needAll(values) {
  const failure = $failureIn(values);
  if (failure) $raise(failure);
}

// Throws unless all these values are sound.
function $need(...values) {
  for (let index = 0; index < values.length; index++) {
    if (values[index] instanceof $Failure) return $needAll(values);
  }
}

function $known(scope, name) {
  return name in scope ? scope[name] : new $Failure(undefined, name);
}

function $summary({ causes }) {
  if (causes.length === 1) return causes[0].report.message;
  const line = ({ report }, index) => `\n  ${index + 1}. ${report.path}:${report.lineno}:${report.colno}: ${report.message}`;
  return `Multiple errors occurred (${causes.length}):${causes.map(line).join("")}`;
}

function $peek(value) {
  if (value instanceof $Report) return value;
  if (!(value instanceof $Failure)) return $fail("`#` reads an error value, and this is none: test it with `is error` first");
  return new $Report({ name: "PoisonError", message: $summary(value), errors: value.causes.map(({ report }) => report) });
}

// An error that reaches no variable and no output does not fail the run, but it is not lost either.
function $discard(value) {
  if (!(value instanceof $Failure)) return;
  for (const { report } of value.causes) console.warn(`${report.path}:${report.lineno}:${report.colno}: ${report.message}`);
}

// Ends a run whose output is spoiled with the error of the first cause, which knows where it arose.
function $finish(result) {
  if (!(result instanceof $Failure)) return result;
  return $raise(Object.assign(result.causes[0].error, { message: $summary(result) }));
}
