//! Outputs: lists of what was written, error values included, and the results that they come to.

function $outputs() {
  return { data: [], text: [], value: [] };
}

function $merge(out, more) {
  if (more instanceof $Failure) {
    out.text.push(more);
  } else {
    for (const entry of more.data) out.data.push(entry);
    for (const entry of more.text) out.text.push(entry);
    for (const entry of more.value) out.value.push(entry);
  }
}

function $text(value) {
  return value instanceof $Report ? value.message : String(value ?? "");
}

// What a script's `@text(value)` writes. An object is taken for a macro's result, and gives its text and its data.
function $printed(value) {
  if (value instanceof $Report) return $printed(value.message);
  const isResult = $isPlain(value);
  const data = isResult && $isPlain(value.data) ? [$command(["merge", [], value.data], (step) => step())] : [];
  return { data, text: [$text(isResult ? value.text : value)], value: [] };
}

// A `@data` command. `attempt` runs a function at the command's place, and gives an error value if it throws.
function $command([name, path, ...values], attempt) {
  return { name, path, values: values.map($copy), attempt };
}

// What is written must not change with the variable that it came from.
function $copy(value) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map($copy);
  if (!$isPlain(value)) return $unmarked(value);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, $copy(item)]));
}

// The result of a script, macro or capture. It throws if any output is spoiled.
function $result(out, focus) {
  let data = {};
  const outcomes = out.data.map((command) =>
    command instanceof $Failure ? command : command.attempt(() => (data = $applied(data, command, 0))),
  );
  $needAll(outcomes.concat(out.text, out.value));
  if (focus === "data") return outcomes.length > 0 ? data : {};
  const [text, value] = [out.text.join(""), out.value[out.value.length - 1]];
  if (focus) return focus === "text" ? text : (value ?? null);
  return $defined({ data: outcomes.length > 0 ? data : undefined, text: text || undefined, value });
}
