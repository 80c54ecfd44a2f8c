// Promise.all and its kin.

// Calls `watch` with a promise for each item, a function that records its result, and the whole's `resolve` and
// `reject`. Calls `finish` once every item has a result.
function combinePromises(Constructor, items, watch, finish) {
  const [resolve, reject, promise] = $promiseCapability(Constructor);
  try {
    const toPromise = $callable(Constructor.resolve);
    const results = [];
    let remaining = 1;
    for (const item of items) {
      const index = results.length;
      let recorded = false;
      results[index] = undefined;
      remaining++;
      watch(
        $call(toPromise, Constructor, item),
        (result) => {
          if (recorded) return;
          recorded = true;
          results[index] = result;
          if (--remaining === 0) return finish(results, resolve, reject);
        },
        resolve,
        reject,
      );
    }
    if (--remaining === 0) finish(results, resolve, reject);
  } catch (error) {
    reject(error);
  }
  return promise;
}

function promiseAll(items) {
  const watch = (promise, record, resolve, reject) => promise.then(record, reject);
  return combinePromises(this, items, watch, (values, resolve) => resolve(values));
}

function promiseAllSettled(items) {
  const watch = (promise, record) =>
    promise.then(
      (value) => record({ status: "fulfilled", value }),
      (reason) => record({ status: "rejected", reason }),
    );
  return combinePromises(this, items, watch, (outcomes, resolve) => resolve(outcomes));
}

function promiseAny(items) {
  // Made now, while the caller is on the stack to give it a position.
  const failure = new AggregateError([], "All promises were rejected");
  const watch = (promise, record, resolve) => promise.then(resolve, record);
  return combinePromises(this, items, watch, (errors, resolve, reject) => {
    failure.errors = errors;
    return reject(failure);
  });
}

function promiseRace(items) {
  const watch = (promise, record, resolve, reject) => promise.then(resolve, reject);
  return combinePromises(this, items, watch, () => {});
}
