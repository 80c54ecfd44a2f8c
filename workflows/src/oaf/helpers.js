//! Helper functions for the scripts of `.oaf` workflows.

// The agents of a round read the same state and run at the same time. Their writes apply in the order of declaration.
async function $runRounds(given, { first, maxIterations = Infinity, variables, agents }) {
  const declared = new Map(variables.map((variable) => [variable.name, variable]));
  const numbers = new Map(agents.map((agent, number) => [agent.marker.name, number]));
  const state = $startingState(given, declared);
  const runs = agents.map(() => 0);
  for (let chosen = first; chosen.length > 0;) {
    const round = [...new Set(chosen)]
      .map((name) => numbers.get(name))
      .sort((a, b) => a - b)
      .map((number) => {
        const agent = agents[number];
        if (++runs[number] <= maxIterations) return agent;
        throw agent.error(
          `The agent "${agent.marker.name}" would run more often than max_iterations, ${maxIterations}`,
        );
      });
    const writes = await Promise.all(round.map((agent) => $runAgent(agent, state, declared)));
    const writers = new Map();
    round.forEach((agent, index) => {
      for (const [name, value] of writes[index]) $write(state, declared.get(name), value, agent, writers);
    });
    chosen = round.flatMap((agent) => agent.next(state));
  }
  return state;
}

function $startingState(given, declared) {
  for (const name of Object.keys(given)) {
    if (!declared.has(name)) throw new Error(`The input ${JSON.stringify(name)} is not declared in the state`);
  }
  const state = Object.create(null);
  for (const variable of declared.values()) {
    const { name, type, required, initial, error } = variable;
    const isGiven = Object.hasOwn(given, name);
    const value = isGiven ? given[name] : initial;
    if (required && (value ?? "") === "") throw error(`The input "${name}" is required`);
    if (isGiven && value !== null && !$hasType(value, type))
      throw error(`The input "${name}" must be of the type ${type}`);
    if (isGiven) $checkBounds(variable, value, variable, `The input "${name}" is`);
    state[name] = value === undefined ? { string: "", int: 0, float: 0, bool: false, list: [], map: {} }[type] : value;
  }
  return state;
}

function $hasType(value, type) {
  if (type === "int") return Number.isInteger(value);
  if (type === "list") return Array.isArray(value);
  if (type === "map") return $isMap(value);
  return typeof value === { string: "string", float: "number", bool: "boolean" }[type];
}

function $checkBounds({ min, max }, value, culprit, subject) {
  if (typeof value !== "number") return;
  if (value < min) $raise(culprit.error(`${subject} ${value}, below its minimum of ${min}`));
  if (value > max) $raise(culprit.error(`${subject} ${value}, above its maximum of ${max}`));
}

// An agent's functions are called as methods, which reading ahead can step over when it does not know the agent.
async function $runAgent(agent, state, declared) {
  const { marker, inputs, outputs } = agent;
  const present = (inputs.length > 0 ? inputs : [...declared.keys()]).filter((name) => state[name] !== null);
  const text =
    inputs.length > 0
      ? present.map((name) => `${name}: ${$asText(state[name])}`).join("\n") || "There is no input."
      : JSON.stringify(Object.fromEntries(present.map((name) => [name, state[name]])));
  workflow.start({ ...marker, text });
  const writes = $readReply((await agent.ask(text)).trim(), outputs, declared);
  workflow.end({ kind: marker.kind, name: marker.name, result: Object.fromEntries(writes) });
  return writes;
}

// The pairs of a name and a value that a reply gives.
function $readReply(text, outputs, declared) {
  if (outputs.length === 0) return [];
  const body = $unfenced(text);
  const pick = (json) =>
    outputs.filter((name) => $isMap(json) && Object.hasOwn(json, name)).map((name) => [name, json[name]]);
  if (outputs.length === 1) {
    const json = $parsed(body);
    const { type } = declared.get(outputs[0]);
    return [pick(json)[0] ?? [outputs[0], type !== "string" && $hasType(json, type) ? json : text]];
  }
  const fields = pick($parsed(body.slice(body.indexOf("{"), body.lastIndexOf("}") + 1)));
  if (fields.length > 0) return fields;
  const lines = outputs.flatMap((name) => {
    const pattern = new RegExp(`^[ \\t]*(?:[-*][ \\t]*)?["']?${name}["']?[ \\t]*[:=](.*)$`, "im");
    const rest = body.match(pattern)?.[1].trim();
    if (rest === undefined) return [];
    const json = $parsed(/^(true|false)$/i.test(rest) ? rest.toLowerCase() : rest);
    return [[name, json === undefined ? rest : json]];
  });
  return lines.length > 0 ? lines : [[outputs[0], text]];
}

function $write(state, variable, value, agent, writers) {
  const { marker } = agent;
  const { name, reducer } = variable;
  if (reducer === undefined && writers.has(name)) {
    const both = `The agents "${writers.get(name)}" and "${marker.name}"`;
    $raise(agent.error(`${both} both wrote "${name}", which has no @reducer`));
  }
  writers.set(name, marker.name);
  const combined = $reduce(variable, state[name], value);
  if (combined === undefined) {
    $raise(agent.error(
      `The agent "${marker.name}" wrote ${$kindOf(value)} to "${name}", which @reducer(${reducer}) cannot combine with ${$kindOf(state[name])}`,
    ));
  }
  $checkBounds(variable, combined, agent, `The agent "${marker.name}" made "${name}"`);
  state[name] = combined;
}

// Gives `undefined` for values that do not go together.
function $reduce({ type, reducer = "replace" }, old, value) {
  if (reducer === "replace") return value;
  if (reducer === "merge") return $isMap(old ?? {}) && $isMap(value) ? { ...old, ...value } : undefined;
  if (old === null) return type === "list" ? [].concat(value) : value;
  if (Array.isArray(old)) return old.concat(value);
  return ($isNumeric(old) && $isNumeric(value)) || (typeof old === "string" && typeof value === "string")
    ? old + value
    : undefined;
}

function $kindOf(value) {
  return value === null ? "null" : Array.isArray(value) ? "a list" : $isMap(value) ? "a map" : `a ${typeof value}`;
}

// Conditions follow Python's rules, in which a boolean is a number.
function $isNumeric(value) {
  return typeof value === "number" || typeof value === "boolean";
}

function $isTrue(value) {
  return typeof value === "object" && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

function $equal(a, b) {
  if ($isNumeric(a) && $isNumeric(b)) return Number(a) === Number(b);
  if (!(Array.isArray(a) && Array.isArray(b)) && !($isMap(a) && $isMap(b))) return a === b;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => Object.hasOwn(b, key) && $equal(a[key], b[key]));
}

// Below zero if `a` comes first, and above if `b` does.
function $order(a, b) {
  if ($isNumeric(a) && $isNumeric(b)) return a - b;
  if (typeof a === "string" && typeof b === "string")
    [a, b] = [a, b].map((text) => Array.from(text, (c) => c.codePointAt(0)));
  if (!Array.isArray(a) || !Array.isArray(b)) $raise(new TypeError(`Cannot order ${$kindOf(a)} against ${$kindOf(b)}`));
  const differs = a.findIndex((item, index) => index < b.length && !$equal(item, b[index]));
  return differs < 0 ? a.length - b.length : $order(a[differs], b[differs]);
}
