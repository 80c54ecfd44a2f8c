// A generator's work: the configured messages, then the call's, then the prompt go to one function of `llm`.
async function generate(setup, body, ask, tools, [context, input, call]) {
  const refuse = (message) => {
    throw new TypeError(`${setup.name}: ${message}`);
  };

  const { prompt: replacement, messages: history = [], live, ...overrides } = call;
  const prompt = replacement ?? (setup.takesPrompt ? input.prompt : undefined) ?? body(context, input) ?? [];
  if (typeof prompt !== "string" && !Array.isArray(prompt)) refuse("the prompt must come to text or messages");
  const opening = typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt;

  const request = { ...setup.request, messages: [...setup.messages, ...history, ...opening] };
  if (tools.length > 0) {
    request.tools = tools.map((tool, index) => {
      const execute = (args, toolCall) => tool(args, undefined, undefined, { toolCall });
      return setup.components[index] ? { ...setup.components[index], execute } : tool;
    });
  }
  // Reading ahead does not know the time. A reply that it fetched early would not reach a listener piece by piece.
  const now = live ? Date.now() : 0;
  const reply = now === now ? await ask({ ...request, ...overrides }) : undefined;
  if (!setup.keepsHistory) return reply;

  const response = () => {
    const messages = [...opening, ...reply.messages];
    return { messages, messageHistory: [...history, ...messages] };
  };
  if (setup.streams) return Object.defineProperty(reply, "response", { get: response });
  const { text, finishReason, usage, toolCalls, toolResults } = reply;
  return { text, finishReason, usage, toolCalls, toolResults, response: response() };
}
