// `for await`, `yield*`, and the queue of an async generator. An open iteration is `{ iterator, next }`.

function openWith(iterable, method) {
  if (typeof method !== "function") throw new TypeError(`${typeof iterable} is not iterable`);
  const iterator = $call(method, iterable);
  if (!$isObject(iterator)) throw new TypeError("Result of the iterator method is not an object");
  return { iterator, next: iterator.next, cannotThrow: false };
}

function openSync(iterable) {
  iterable = $settle(iterable);
  return openWith(iterable, iterable?.[Symbol.iterator]);
}

function openAsync(iterable) {
  iterable = $settle(iterable);
  const method = iterable?.[Symbol.asyncIterator];
  if (method !== undefined && method !== null) return openWith(iterable, method);
  const sync = openSync(iterable);
  const iterator = {
    return: (...args) => stepFromSync(sync, "return", args),
    throw: (...args) => stepFromSync(sync, "throw", args),
  };
  return { iterator, next: (...args) => stepFromSync(sync, "next", args), cannotThrow: false };
}

function stepFromSync({ iterator, next }, name, args) {
  try {
    const method = name === "next" ? $callable(next) : iterator[name];
    if (method === undefined || method === null) {
      if (name === "return") return Promise.resolve({ value: args[0], done: true });
      const closing = startClosing({ iterator });
      if (closing) iteratorResult(closing[0]);
      throw new TypeError("The iterator does not provide a 'throw' method");
    }
    const result = iteratorResult($call(method, iterator, ...args));
    const done = !!result.done;
    return Promise.resolve(result.value).then((value) => ({ value, done }));
  } catch (error) {
    return Promise.reject(error);
  }
}

function nextOf({ iterator, next }) {
  return $call(next, iterator);
}

// Gives what `return` gave, in an array, or undefined if there is no such method.
function startClosing({ iterator }) {
  const method = iterator.return;
  return method === undefined || method === null ? undefined : [$call(method, iterator)];
}

function delegate(inner, name, value) {
  const method = name === "next" ? $callable(inner.next) : inner.iterator[name];
  if (method !== undefined && method !== null) return $call(method, inner.iterator, value);
  if (name === "return") return { value, done: true };
  inner.cannotThrow = true;
  return (startClosing(inner) ?? [{}])[0];
}

function isDelegationDone(inner, result) {
  iteratorResult(result);
  if (inner.cannotThrow) throw new TypeError("The iterator does not provide a 'throw' method");
  return result.done;
}

function asyncGeneratorNext(value) {
  return enqueueRequest(this, "next", value);
}

function asyncGeneratorReturn(value) {
  return enqueueRequest(this, "return", value);
}

function asyncGeneratorThrow(value) {
  return enqueueRequest(this, "throw", value);
}

function enqueueRequest(generator, how, value) {
  const queue = $requestQueue(generator);
  if (!queue) return Promise.reject(new TypeError(`${how} method called on something that is no async generator`));
  const promise = $newPromise();
  if (queue.push({ how, value, promise }) === 1) serveRequests(generator, queue);
  return promise;
}

async function serveRequests(generator, queue) {
  while (queue.length > 0) {
    let { how, value, promise } = queue[0];
    try {
      if (how === "return" && $hasEnded(generator)) value = await value;
      let [result, awaits] = $resumeAsync(generator, how, value);
      while (awaits) {
        try {
          value = await result;
          how = "next";
        } catch (error) {
          value = error;
          how = "throw";
        }
        [result, awaits] = $resumeAsync(generator, how, value);
      }
      $resolve(promise, { value: result, done: $hasEnded(generator) });
    } catch (error) {
      $reject(promise, error);
    }
    queue.shift();
  }
}
