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

// The value of some JSON text, or `undefined`. An integer that a double cannot hold becomes its digits in a string.
function $parsed(text) {
  const exact = (token) => (/^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token);
  try {
    const value = JSON.parse(text);
    return /\d{16}/.test(text) ? JSON.parse(text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-\d][-+.\deE]*/g, exact)) : value;
  } catch {
    return undefined;
  }
}

// A reply without the code fence around it, whose marks may share a line with what it holds.
function $unfenced(reply) {
  const text = reply.trim();
  if (!text.startsWith("```")) return text;
  let end = text.length;
  if (text.endsWith("```")) while (text[end - 1] === "`") end--;
  const opening = /^`+(?:[ \t]*[a-z][\w+-]*(?=[ \t]*[\r\n{["]))?/i;
  return text.slice(0, end).replace(opening, "").trim();
}

// The part of a request that lets the model call tools.
function $offer(tools) {
  return tools.length > 0 ? { tools, maxSteps: 100 } : {};
}

// The runtime stops reading ahead at a `throw` in a branch on an unknown value, but not at a call.
function $fail(message) {
  throw new Error(message);
}

function $raise(error) {
  throw error;
}

function $textOf(reply) {
  if (reply.messages.at(-1).role === "tool") $fail("The model still calls tools after 100 requests");
  return reply.text;
}

// Runs `work` as a named step of the workflow.
function $step(marker, work) {
  workflow.start(marker);
  const result = work();
  workflow.end({ kind: marker.kind, name: marker.name, result });
  return result;
}
