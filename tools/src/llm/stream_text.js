async function streamText(options) {
  // A reply that a person gave in place of the model has no chunks.
  const unsent = ({ text }, { any }) => (any || !text ? [] : [text]);
  const texts = (stream) =>
    stream.view((chunk, state) => (typeof chunk === "string" ? ((state.any = true), [chunk]) : []), unsent);

  // The conversation goes on only while it is read: it stands still in `hand` until the next batch is wanted.
  async function conversation() {
    let turn = Promise.withResolvers();
    let resume;
    const hand = (...chunks) => new Promise((resolve) => ((resume = resolve), turn.resolve({ chunks })));
    const ask = async (request) => {
      const step = await llm.streamStep(request);
      await hand();
      for await (const text of texts(step)) await hand(text);
      return step.result;
    };
    llm.converse("llm.streamText", options, ask, hand).then(
      (result) => turn.resolve({ chunks: [], end: { result } }),
      (error) => turn.reject(error),
    );
    await turn.promise;
    return await __streams.over(() => ((turn = Promise.withResolvers()), resume(), turn.promise));
  }

  const source = options?.tools?.length ? await conversation() : await llm.streamStep(options);
  const asPart = (chunk) => (typeof chunk === "string" ? { type: "text-delta", text: chunk } : chunk);
  return {
    [Symbol.toStringTag]: "StreamedText",
    textStream: texts(source),
    fullStream: source.view(
      (chunk, state) => ((state.any = true), [asPart(chunk)]),
      (result, state) => [
        ...unsent(result, state).map(asPart),
        { type: "finish", finishReason: result.finishReason, usage: result.usage },
      ],
    ),
    get text() { return source.result.text; },
    get finishReason() { return source.result.finishReason; },
    get usage() { return source.result.usage; },
    get toolCalls() { return source.result.toolCalls; },
    get toolResults() { return source.result.toolResults; },
    get messages() { return source.result.messages; },
    toJSON: () => source.result,
  };
}
