async function streamObject(options) {
  const source = await llm.streamObjectStep(options);

  // A reply that a person gave in place of the model has no chunks.
  const text = (chunk, state) => ((state.any = true), [chunk.text]);
  const unsent = ({ object }, { any }) => (any ? [] : [JSON.stringify(object)]);

  // A chunk holds only where to cut the text and how to close it, so that the journal grows with the text alone.
  function partial({ text, cut }, state) {
    state.text = (state.text ?? "") + text;
    if (!cut) return [];
    const value = JSON.parse(state.text.slice(cut.start, cut.end) + cut.close);
    state.last = JSON.stringify(cut.key ? value[cut.key] : value);
    return [cut.key ? value[cut.key] : value];
  }
  const whole = ({ object }, { last }) => (JSON.stringify(object) === last ? [] : [object]);

  function elements({ elements = [] }, state) {
    state.count = (state.count ?? 0) + elements.length;
    return elements;
  }
  function refuseElements() {
    throw new TypeError('llm.streamObject: `elementStream` needs `output: "array"`');
  }

  const asText = (text) => ({ type: "text-delta", text });
  const asObject = (object) => ({ type: "object", object });
  return {
    [Symbol.toStringTag]: "StreamedObject",
    textStream: source.view(text, unsent),
    partialObjectStream: source.view(partial, whole),
    elementStream:
      options.output === "array"
        ? source.view(elements, ({ object }, { count = 0 }) => object.slice(count))
        : source.view(refuseElements, refuseElements),
    fullStream: source.view(
      (chunk, state) => [...text(chunk, state).map(asText), ...partial(chunk, state).map(asObject)],
      (result, state) => [
        ...unsent(result, state).map(asText),
        ...whole(result, state).map(asObject),
        { type: "finish", finishReason: result.finishReason, usage: result.usage },
      ],
    ),
    get object() { return source.result.object; },
    get finishReason() { return source.result.finishReason; },
    get usage() { return source.result.usage; },
    toJSON: () => source.result,
  };
}
