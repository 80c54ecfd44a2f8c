// Calls a tool that streams, and gives its stream.
async function open(tool, args) {
  // Made here, so that it has the place of the call.
  const error = new Error();
  const reply = await tool(...args);
  const number = reply?.$stream;
  // A person has answered in place of the tool.
  if (number === undefined) return await __streams.over(() => ({ chunks: [], end: { result: reply } }));

  const failed = (name, message) => Object.assign(error, { name, message });
  const CUT = "the stream broke off, and although its call was settled, the rest of its chunks is lost";
  return await __streams.over(async () => {
    const { chunks, end } = await __streams.read(number);
    if (end?.name) return { chunks: chunks.flat(), end: { error: failed(end.name, end.message), failed: true } };
    return { chunks: chunks.flat(), end: end?.cut ? { result: end.result, error: failed("ToolError", CUT) } : end };
  });
}
