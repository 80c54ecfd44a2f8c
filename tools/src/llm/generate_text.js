async function generateText(options) {
  if (!options?.tools?.length) return await llm.generateStep(options);
  return await llm.converse("llm.generateText", options, llm.generateStep, () => {});
}
