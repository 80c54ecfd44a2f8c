//! Helper functions for the scripts of Markdown workflows. A block is rendered to parts: strings and images.

function $$data(name, value) {
  return Object.hasOwn($$inputs, name) ? $$inputs[name] : value;
}

// `call` stands where the input is declared, so that its question points there.
function $$input({ name, type, description: prompt = `Enter ${name}`, multiline, options, fileType, beside }, call) {
  const given = $$data(name);
  const refuse = (wanted) => {
    throw new TypeError(`The input "${name}" must be ${wanted}`);
  };
  const text = (value, wanted) => (typeof value === "object" ? refuse(wanted) : String(value));
  if (type === "text") return text(given ?? call(user.ask, { prompt, multiline }), "text");
  if (type === "array") {
    const items = given ?? call(user.list, { prompt });
    return Array.isArray(items) ? items.map((item) => text(item, "an array of texts")) : refuse("an array of texts");
  }
  if (type === "select") {
    const values = options.map(({ value }) => String(value));
    const labels = options.map(({ name }, index) => (name === values[index] ? "" : `\n  ${values[index]}: ${name}`));
    const answer = text(given ?? call(user.choose, { prompt: prompt + labels.join(""), options: values }), "text");
    const option = options[values.indexOf(answer)] ?? options.find(({ name }) => name === answer);
    return option ? option.value : refuse(`one of ${values.join(", ")}`);
  }
  const path = text(given ?? call(user.file, { prompt, type: fileType }), "a path or URL").trim();
  const file = call(files.read, { path, beside, as: fileType });
  return fileType === "text" ? file.text : { name: file.name, [Symbol.for("image")]: file.image };
}

// Renders a block. Objects, arrays and images leave their places and follow it.
function $$text(strings, ...values) {
  const after = [];
  const text =
    strings[0] +
    values
      .map((value, index) => {
        if (typeof value !== "object" || value === null) return String(value) + strings[index + 1];
        const image = value[Symbol.for("image")];
        after.push(image ? { type: "image", image } : $jsonBlock(value));
        return strings[index + 1];
      })
      .join("");
  return text.trim() === "" ? after : [text, ...after];
}

function $jsonBlock(value) {
  return "```json\n" + JSON.stringify(value, $jsonForm, 2) + "\n```";
}

// `JSON.stringify` would write each of these as `{}`.
function $jsonForm(key, value) {
  if (value instanceof Set) return [...value];
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Error || value instanceof RegExp ? String(value) : value;
}

function $partsText(parts) {
  return parts.filter((part) => typeof part === "string").join("\n\n");
}

// A fragment is an ordinary string. They are remembered, to tell an array of them from one of data.
function $$fragment(blocks) {
  const parts = blocks.flat();
  if (parts.some((part) => typeof part !== "string"))
    throw new TypeError("A fragment is text, and cannot hold an image");
  const text = $partsText(parts);
  ($$joined.made ??= new Set()).add(text);
  return text;
}

// It is given only values that can stem from fragments, since data may hold the same strings.
function $$joined(value) {
  const isFragments = Array.isArray(value) && value.length > 0 && value.every((item) => $$joined.made?.has(item));
  return isFragments ? value.join("\n") : value;
}

function include(name) {
  return $$fragment($$prompts.get(name)());
}

// A template tag that removes trailing spaces and shared indentation. An inserted value is indented like its line.
function dedent(template, ...values) {
  const given = typeof template === "string" ? [template] : template;
  const strings = given.map((text) => text.replace(/(?<![ \t])[ \t]+\n/g, "\n"));
  strings.push(strings.pop().replace(/\n[ \t]*$/, ""));
  const indents = strings.flatMap((text) => text.match(/\n[ \t]+|\n(?!\s)/g) ?? []).map((indent) => indent.length - 1);
  const shared = new RegExp(`\\n[ \\t]{${indents.length > 0 ? Math.min(...indents) : 0}}`, "g");
  const [first, ...rest] = strings.map((text) => text.replace(shared, "\n"));
  return rest.reduce(
    (text, next, index) => {
      const line = text.slice(text.lastIndexOf("\n") + 1);
      return text + String(values[index]).replaceAll("\n", line.trim() === "" ? `\n${line}` : "\n") + next;
    },
    first.replace(/^\n/, ""),
  );
}

// `own` is the `$` of the action whose body this is.
function $$newScope(own = null) {
  return { own, results: {} };
}

// `unsent` holds the parts that go into the next user message.
function $$startPhase(scope, marker) {
  Object.assign(scope, { phase: marker.name, messages: [], unsent: [] });
  workflow.start(marker);
}

function $$endPhase(scope, blocks = []) {
  workflow.end({ kind: "phase", name: scope.phase, text: $partsText(blocks.flat()) || undefined });
}

// Evaluates an action's attributes. What its `$` lacks is looked up on that of the enclosing action.
function $attributes(scope, read, members = {}) {
  const own = Object.assign(Object.create(scope.own), members);
  return [read(own, own), own];
}

function $runAction(scope, marker, parts, work) {
  scope.unsent.push(...parts);
  return (scope.results[marker.name] = $step({ ...marker, text: $partsText(parts) }, work));
}

function $userMessage(parts) {
  if (parts.every((part) => typeof part === "string"))
    return { role: "user", content: $partsText(parts) || "Please continue." };
  const content = [];
  for (const part of parts) {
    if (typeof part !== "string") content.push(part);
    else if (content.at(-1)?.type === "text") content.at(-1).text += `\n\n${part}`;
    else content.push({ type: "text", text: part });
  }
  return { role: "user", content };
}

// Adds a finished step to the conversation. An empty reply makes no message, so its text is carried forward.
function $remember(scope, content) {
  if (content.trim() !== "") scope.messages.push($userMessage(scope.unsent.splice(0)), { role: "assistant", content });
}

// What `<GenText>` and `<GenObject>` share. `ask` gets the request and the tools, and gives the result.
function $generate(scope, marker, blocks, { model, role, tools = [], options = {}, message = [], input = [] }, ask) {
  const persona = $$joined(role ?? "");
  const types = {
    model: typeof model === "string",
    role: typeof persona === "string",
    tools: Array.isArray(tools),
    options: $isMap(options),
  };
  const wrong = Object.keys(types).find((name) => !types[name]);
  if (wrong) throw new TypeError(`The attribute \`${wrong}\` of "${marker.name}" has the wrong type`);

  const offered = [...new Set(tools)].map($toolNamed);
  const { temperature, maxTokens, seed, stop, topP, topK, presencePenalty, frequencyPenalty } = options;
  const system =
    "Your reply is pasted into a document as it is. Give only the result, with no preamble or closing remarks.";
  return $runAction(scope, marker, [...blocks.flat(), ...message, ...input], () =>
    ask(
      {
        model,
        system: persona ? `${system}\n\n${persona}` : system,
        messages: [...scope.messages, $userMessage(scope.unsent)],
        defaults: temperature == null ? { temperature: 0.5 } : undefined,
        temperature,
        maxTokens,
        seed,
        stop,
        topP,
        topK,
        presencePenalty,
        frequencyPenalty,
      },
      offered,
    ),
  );
}

function $toolNamed(name) {
  if ($$tools.has(name)) return $$tools.get(name);
  if (name !== "write_files") throw new Error(`The host has no tool named ${JSON.stringify(name)}, or has several`);
  const contents = {
    type: "object",
    description: "The content of each file, by its path.",
    additionalProperties: { type: "string" },
  };
  return {
    name,
    description: "Saves files.",
    inputSchema: { type: "object", properties: { files: contents }, required: ["files"] },
    execute(args) {
      const entries = Object.entries(args.files);
      const outside = entries.find(([path]) => path.split(/[\\/]/).includes(".."));
      if (outside) throw new Error(`The path ${JSON.stringify(outside[0])} leaves the folder`);
      for (const [path, text] of entries) files.write({ path: `files/${path}`, text });
      return "ok";
    },
  };
}

function $$GenText(scope, marker, blocks, read) {
  const [attributes] = $attributes(scope, read);
  const stream = attributes.stream === false ? false : undefined;
  const text = $generate(scope, { ...marker, stream }, blocks, attributes, (request, tools) =>
    $textOf(llm.generateText({ ...request, ...$offer(tools) })),
  );
  $remember(scope, text);
  return text;
}

function $$GenObject(scope, marker, blocks, read) {
  const z = $schemaBuilder();
  const [attributes] = $attributes(scope, read, { z });
  const { output = "object", enum: choices, schemaName: title, schemaDescription: description } = attributes;
  const given =
    output === "no-schema"
      ? z.any()
      : output === "enum"
        ? Array.isArray(choices) && z.enum(choices)
        : attributes.schema;
  if (!["object", "array", "enum", "no-schema"].includes(output))
    throw new TypeError(`"${marker.name}" has an unknown \`output\``);
  if (!given?.read)
    throw new TypeError(
      `"${marker.name}" needs ${output === "enum" ? "an array as `enum`" : "a `schema` built from `$.z`"}`,
    );
  const schema = output === "array" ? z.array(given) : given;
  const named = (json) => ({ ...json, ...$defined({ title, description }) });

  const result = $generate(scope, marker, blocks, attributes, (request, tools) => {
    if (tools.length === 0) {
      const wanted =
        output === "no-schema"
          ? { output }
          : { output: output === "array" ? "array" : "object", schema: named(given.json) };
      return $fitted(schema, llm.generateObject({ ...request, ...wanted }).object);
    }
    // Only a request for text can offer tools.
    const wrapper = schema.json.type === "array" ? "elements" : output === "enum" ? "result" : undefined;
    const json = named(wrapper ? z.object({ [wrapper]: schema }).json : schema.json);
    const system = `${request.system}\n\nEnd by replying with JSON alone. It must fit this JSON Schema:\n${JSON.stringify(json)}`;
    const text = $unfenced($textOf(llm.generateText({ ...request, system, ...$offer(tools) })));
    if (output === "enum" && choices.includes(text)) return text;
    const fenced = $unfenced(text.match(/```[^]*```/)?.[0] ?? "");
    const value = [text, fenced].map($parsed).find((json) => json !== undefined);
    if (value === undefined && output !== "enum") throw new Error("The model's reply is not JSON");
    return $fitted(schema, wrapper ? (value?.[wrapper] ?? value ?? text) : value);
  });
  $remember(scope, $jsonBlock(result));
  return result;
}

function $$Loop(scope, marker, blocks, read, body) {
  const passes = [];
  const [{ until, provide }, own] = $attributes(scope, read, { index: 0, self: passes, last: undefined });
  $runAction(scope, marker, blocks.flat(), () => {
    for (; !until(); own.index++) {
      const provided = $provided(marker, provide);
      const inner = $$newScope(own);
      const pass = { kind: "pass", name: `${marker.name}[${own.index}]`, line: marker.line };
      passes.push(inner.results);
      $step(pass, () => body(inner, provided, own, own));
      own.last = inner.results;
    }
    return passes;
  });
  $remember(scope, $jsonBlock(passes));
  return passes;
}

function $$Cond(scope, marker, blocks, read, body) {
  const [{ if: holds, provide }, own] = $attributes(scope, read);
  const results = $runAction(scope, marker, blocks.flat(), () => {
    if (!holds()) return undefined;
    const inner = $$newScope(own);
    body(inner, $provided(marker, provide), own, own);
    return inner.results;
  });
  if (results) $remember(scope, $jsonBlock(results));
  return results;
}

function $provided(marker, provide = () => ({})) {
  const provided = provide();
  if (!$isMap(provided)) throw new TypeError(`The attribute \`provide\` of "${marker.name}" must be an object`);
  return provided;
}

function $$PromptInput(scope, marker, blocks, read) {
  const [{ message }] = $attributes(scope, read);
  const answer = $runAction(scope, marker, [...blocks.flat(), ...message], () =>
    user.ask({ prompt: $partsText(message) }),
  );
  if (answer.trim() !== "") scope.unsent.push(answer);
  return answer;
}
