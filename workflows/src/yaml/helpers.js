//! Helper functions for the scripts of YAML workflows.

// What the states of a run share. `prefix` goes before the names of the states of a file that another runs.
function $newRun(given, model) {
  const variables = new Map(Object.entries(given).map(([name, value]) => [name, $asText(value)]));
  return { variables: variables.set("run_directory", files.folder()), model, prefix: "" };
}

function $runStates(caller, { start, model = caller.model, folder, variables, onError, states }) {
  const run = { ...caller, model, folder };
  for (const [name, value] of Object.entries(variables)) {
    if (!run.variables.has(name)) run.variables.set(name, value);
  }
  for (let name = start; name !== "end";) {
    try {
      name = states[name](run);
    } catch (error) {
      if (!Object.hasOwn(onError, name)) throw error;
      console.warn(`The state "${run.prefix}${name}" failed, so the run goes to "${onError[name]}": ${error.message}`);
      name = onError[name];
    }
  }
}

// Like `$step`, but a failure ends the state too, since a handler may take over.
function $inState(run, marker, work) {
  const name = run.prefix + marker.name;
  workflow.start({ ...marker, name });
  let result;
  try {
    result = work();
  } catch (error) {
    workflow.end({ kind: marker.kind, name, error: error.message });
    throw error;
  }
  workflow.end({ kind: marker.kind, name, result });
}

function $runFile(run, marker, states) {
  $inState(run, marker, () => states({ ...run, prefix: `${run.prefix}${marker.name}_ref_` }));
}

// One pass: what is inserted is not scanned again, and an unknown name stays as it is.
function $fill(run, text) {
  return text.replace(/\{\{(\w+)\}\}/g, (placeholder, name) => run.variables.get(name) ?? placeholder);
}

function $question(run, marker, { prompt, saveAs, defaultValue = "" }) {
  const text = $fill(run, prompt);
  const fallback = $fill(run, defaultValue);
  $inState(run, { ...marker, text }, () => {
    const answer =
      user.ask({ prompt: fallback ? `${text.trimEnd()} (default: ${fallback})` : text }).trim() || fallback;
    if (saveAs !== undefined) run.variables.set(saveAs, answer);
    return answer;
  });
}

// Gives the next state, if the model is to pick one.
function $prompt(
  run,
  marker,
  { prompt, saveAs, model = run.model, settings, attachments = [], rag, tools = [], nextOptions },
) {
  const text = $fill(run, prompt);
  let next;
  $inState(run, { ...marker, text }, () => {
    const message = $withAttachments(run, text, attachments);
    if (rag) {
      const found = retrieval.search({ ...rag, beside: run.folder, query: message.prompt });
      for (const warning of found.warnings) console.warn(warning);
      message.prompt = found.prompt;
    }
    const reply = $textOf(llm.generateText({ model, ...settings, ...message, ...$offer(tools) }));
    if (saveAs !== undefined) run.variables.set(saveAs, reply);
    if (nextOptions) next = $pickState(model, reply, nextOptions);
    return reply;
  });
  return next;
}

function $withAttachments(run, prompt, paths) {
  const images = [];
  for (const path of paths.map((path) => $fill(run, path))) {
    try {
      const { name, text, image } = files.read({ path, beside: run.folder });
      if (image) images.push(image);
      else prompt += `\n\n--- Start of the file ${name} ---\n${text}\n--- End of the file ${name} ---`;
    } catch (error) {
      console.warn(`The file ${JSON.stringify(path)} is left out: ${error.message}`);
    }
  }
  return images.length > 0 ? { prompt, images } : { prompt };
}

function $pickState(model, reply, options) {
  const prompt = [
    `Here is the latest reply in a workflow:\n\n${Array.from(reply.slice(0, 1000)).slice(0, 500).join("")}`,
    "Which of these states should come next?",
    options.map(({ state, description }, index) => `${index + 1}. ${state}: ${description}`).join("\n"),
    "Answer with the number alone.",
  ].join("\n\n");
  let problem = "The model named none of the options";
  try {
    const option = options[Number(llm.generateText({ model, prompt }).text.match(/\d+/)?.[0]) - 1];
    if (option) return option.state;
  } catch (error) {
    problem = `The model could not pick a state (${error.message})`;
  }
  console.warn(`${problem}, so the run goes to the first, "${options[0].state}"`);
  return options[0].state;
}

// What the undeclared server `filesystem` offers.
function $runFolderTools() {
  const tool = (name, description, required, execute) => {
    const properties = Object.fromEntries(required.map((key) => [key, { type: "string" }]));
    return { name, description, inputSchema: { type: "object", properties, required }, execute };
  };
  const folder = files.folder();
  const inside = (path) => {
    const relative = path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path;
    if (/^[\\/]|^\w:|(^|[\\/])\.\.($|[\\/])/.test(relative)) throw new Error(`The path must lie in ${folder}`);
    return relative;
  };
  return [
    tool("list_files", "Lists the files of this run.", [], () => files.list({})),
    tool(
      "read_file",
      "Reads a file of this run.",
      ["path"],
      ({ path }) => files.read({ path: `${folder}/${inside(path)}`, as: "text" }).text,
    ),
    tool("write_file", "Writes a file of this run.", ["path", "content"], ({ path, content }) => {
      files.write({ path: inside(path), text: content });
      return "ok";
    }),
  ];
}
