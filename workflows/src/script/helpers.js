//! Helper functions for the scripts of every format.

function $defined(object) {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== undefined));
}

// A top-level variable may also be a tool, or a namespace of tools. An input is JSON, and holds no function.
function $inputsAmong(variables) {
  const isTool = (value) => typeof value === "function" || ($isMap(value) && Object.values(value).some(isTool));
  return $defined(Object.fromEntries(Object.entries(variables).filter(([, value]) => !isTool(value))));
}

function $isMap(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

// A string as it is, and anything else as JSON.
function $asText(value) {
  return typeof value === "string" ? value : JSON.stringify(value);
}

// The value of some JSON text, or `undefined`.
function $parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// A reply without the lines of a code fence around it.
function $unfenced(text) {
  const lines = text.trim().split("\n");
  if (!lines[0].startsWith("```")) return text.trim();
  return lines
    .slice(1, lines.length > 1 && lines.at(-1).trim().startsWith("```") ? -1 : undefined)
    .join("\n")
    .trim();
}

// The part of a request that lets the model call tools.
function $offer(tools) {
  return tools.length > 0 ? { tools, maxSteps: 100 } : {};
}

function $textOf(reply) {
  if (reply.messages.at(-1).role === "tool") throw new Error("The model still calls tools after 100 requests");
  return reply.text;
}

// Runs `work` as a named step of the workflow.
function $step(marker, work) {
  workflow.start(marker);
  const result = work();
  workflow.end({ kind: marker.kind, name: marker.name, result });
  return result;
}
