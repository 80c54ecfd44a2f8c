// Lets a model call tools until it answers. `ask` makes one request, and `tell` hears of each call and its result.
async function converse(name, options, ask, tell) {
  const { tools, maxSteps, prompt, images, ...settings } = options;
  if (maxSteps != null && !(Number.isInteger(maxSteps) && maxSteps > 0)) {
    throw new TypeError(`${name}: \`maxSteps\` must be a whole number above 0`);
  }
  const offered = tools.map((tool, index) => {
    if (typeof tool === "function") return tool.name;
    if (typeof tool?.execute !== "function") {
      throw new TypeError(`${name}: \`tools[${index}]\` is neither a tool nor an object with \`execute\``);
    }
    return { name: tool.name, description: tool.description, inputSchema: tool.inputSchema };
  });

  const opening = (images ?? []).map((image) => ({ type: "image", image }));
  if (prompt != null) opening.unshift({ type: "text", text: prompt });
  const history = [...(settings.messages ?? [])];
  if (opening.length > 0) history.push({ role: "user", content: opening });

  const messages = [];
  const toolCalls = [];
  const toolResults = [];
  const usage = { inputTokens: 0, outputTokens: 0, totalTokens: 0 };
  for (let steps = 1; ; steps++) {
    const step = await ask({ ...settings, tools: offered, messages: [...history, ...messages] });
    for (const key of Object.keys(usage)) usage[key] += step.usage[key];
    messages.push(...step.messages);

    const results = [];
    for (const { toolCallId, toolName, args, wireName, index, list, problem } of step.toolCalls) {
      await tell({ type: "tool-call", toolCallId, toolName, args });
      const tool = tools[index];
      let result = problem;
      let isError = problem != null;
      if (!isError) {
        try {
          if (typeof tool === "function") result = await tool(...list);
          else result = await tool.execute(args, { toolCallId, messages: [...history, ...messages] });
        } catch (error) {
          result = String(error);
          isError = true;
        }
      }
      result ??= null;
      toolCalls.push({ toolCallId, toolName, args });
      toolResults.push({ toolCallId, toolName, result, isError });
      results.push({ type: "tool-result", toolCallId, toolName: wireName, result, isError });
      await tell({ type: "tool-result", toolCallId, toolName, result, isError });
    }
    if (results.length > 0) messages.push({ role: "tool", content: results });

    if (results.length === 0 || steps === maxSteps) {
      return { text: step.text, finishReason: step.finishReason, usage, toolCalls, toolResults, messages };
    }
    if (maxSteps == null && steps === 20) {
      throw new Error(`${name}: the model still calls tools after 20 steps; set \`maxSteps\` to allow more`);
    }
    // A model that had to call a tool on every step could never answer.
    if (settings.toolChoice === "required") settings.toolChoice = "auto";
  }
}
