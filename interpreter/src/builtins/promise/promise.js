// The parts of Promise that are simplest with closures.

// `[resolve, reject, promise]` from a constructor other than Promise itself.
function foreignCapability(Constructor) {
  let resolve, reject;
  const promise = new Constructor((givenResolve, givenReject) => {
    if (resolve !== undefined || reject !== undefined) {
      throw new TypeError("Promise executor has already been invoked with non-undefined arguments");
    }
    resolve = givenResolve;
    reject = givenReject;
  });
  return [$callable(resolve), $callable(reject), promise];
}

function promiseFinally(onFinally) {
  const Constructor = $promiseSpecies(this);
  if (typeof onFinally !== "function") return this.then(onFinally, onFinally);
  return this.then(
    (value) => $promiseResolve(Constructor, onFinally()).then(() => value),
    (reason) =>
      $promiseResolve(Constructor, onFinally()).then(() => {
        throw reason;
      }),
  );
}

function promiseTry(callback, ...args) {
  const [resolve, reject, promise] = $promiseCapability(this);
  let value;
  try {
    value = callback(...args);
  } catch (error) {
    reject(error);
    return promise;
  }
  resolve(value);
  return promise;
}

function promiseWithResolvers() {
  const [resolve, reject, promise] = $promiseCapability(this);
  return { promise, resolve, reject };
}
