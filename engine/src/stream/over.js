// The stream whose batches `next` gives, each as `{ chunks, end }`. The last has an `end`, with a `result` unless it
// `failed`, and with an `error` if chunks are missing.
//
// Reading ahead gives up at a `yield` or a `throw` that hangs on an unknown value, so there are none here.
function over(next) {
  const chunks = [];
  let end, pending;

  function raise(error) {
    throw error;
  }

  async function pull() {
    try {
      const batch = await next();
      for (const chunk of batch.chunks) chunks.push(chunk);
      end = batch.end;
    } catch (error) {
      end = { error, failed: true };
    }
    pending = undefined;
  }

  // All readers share one request.
  const more = () => (pending ??= pull());

  // A reader, which gives an iterator's next result, or nothing while it needs more chunks.
  function reader(each, last) {
    const state = {};
    let [at, items, taken] = [0, [], 0];
    return () => {
      while (taken === items.length) {
        if (at < chunks.length) items = each(chunks[at++], state);
        else if (!end) return undefined;
        else if (end.failed || end.error) return raise(end.error);
        else if (at++ === chunks.length) items = last(end.result, state);
        else return { done: true, value: undefined };
        taken = 0;
      }
      return { done: false, value: items[taken++] };
    };
  }

  // A stream of the items that `each` gives for each chunk, and `last` for the result. Every loop starts at the first.
  function view(each, last) {
    const stream = {
      [Symbol.toStringTag]: "Stream",
      [Symbol.iterator]() {
        const read = reader(each, last);
        return {
          next() {
            let result;
            while (!(result = read())) __streams.wait(more());
            return result;
          },
        };
      },
      [Symbol.asyncIterator]() {
        const read = reader(each, last);
        return {
          async next() {
            let result;
            while (!(result = read())) await more();
            return result;
          },
        };
      },
    };
    return Object.defineProperty(stream, "toJSON", { value: () => [...stream], configurable: true });
  }

  function result() {
    while (!end) __streams.wait(more());
    return end.failed ? raise(end.error) : end.result;
  }

  const stream = view(
    (chunk) => [chunk],
    () => [],
  );
  return Object.defineProperties(stream, {
    result: { get: result, enumerable: true },
    toJSON: { value: () => ({ chunks: [...stream], result: result() }) },
    view: { value: view },
  });
}
