// Every call of a component starts here. `given` is `[prompt], [history], [input]`, and a fourth argument holds
// overrides. As a tool it takes only the input, since its caller must not see or replace what it was built with.
async function entry(setup, enter, work, checkOutput, given) {
  // The runtime stops reading ahead at a `throw` under a condition that it does not know, but not at a call.
  const refuse = (message) => {
    throw new TypeError(`${setup.name}: ${message}`);
  };

  const { context: extra, toolCall, ...overrides } = given[3] ?? {};
  const call = setup.isTool ? {} : overrides;
  let at = 0;
  if (!setup.isTool && typeof given[at] === "string") call.prompt = given[at++];
  if (!setup.isTool && Array.isArray(given[at])) call.messages = given[at++];
  let offered = at > 0 && typeof given[at] !== "object" ? {} : (given[at] ?? extra ?? {});

  if (setup.takesPrompt && typeof call.prompt === "string") {
    offered = { ...offered, prompt: call.prompt };
    call.prompt = undefined;
  }
  for (const name of Object.keys(call)) {
    if (call[name] !== undefined && !setup.overridable.includes(name)) refuse(`a call cannot set \`${name}\``);
  }
  if (setup.isComputed && call.prompt !== undefined && Object.keys(offered).length > 0) {
    refuse("a prompt that comes with a call is plain text, and cannot use the context that comes with it");
  }

  const input = enter(offered);
  // Always true. Reading ahead steps over the rest if the input is not known yet.
  if (typeof input === "object") {
    // A person has given the result in its place.
    if (Array.isArray(input)) return input[0];
    const context = { ...setup.context, ...input, ...(toolCall && { _toolCallOptions: toolCall }) };
    for (const name of setup.fixed) {
      if (Object.hasOwn(input, name)) refuse(`there is no input \`${name}\``);
    }
    const output = await work(context, input, call);
    try {
      checkOutput({ output: output ?? null });
    } catch (error) {
      if (error.name !== "ToolError") throw error;
      const message = `the output of ${setup.name} does not fit its type: ${error.message.replace(/^.*?: /, "")}`;
      throw Object.assign(error, { name: "OutputError", message });
    }
    return setup.pick ? output[setup.pick] : output;
  }
}
