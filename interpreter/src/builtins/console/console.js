// The console's assertions, counters and stopwatches.

function consoleAssert(condition, ...values) {
  if (condition) return;
  values[0] = values.length === 0 ? "Assertion failed" : `Assertion failed: ${values[0]}`;
  console.warn(...values);
}

function consoleCount(label = "default") {
  const counts = $consoleNotes("console.count");
  const key = `${label}`;
  counts[key] = (counts[key] ?? 0) + 1;
  console.log(`${key}: ${counts[key]}`);
}

function consoleCountReset(label = "default") {
  delete $consoleNotes("console.count")[`${label}`];
}

function consoleTime(label = "default") {
  $consoleNotes("console.time")[`${label}`] ??= performance.now();
}

function consoleTimeLog(label = "default", ...values) {
  const start = $consoleNotes("console.time")[`${label}`];
  if (start !== undefined) console.log("%s: %s", `${label}`, consoleDuration(performance.now() - start), ...values);
}

function consoleTimeEnd(label = "default") {
  consoleTimeLog(label);
  delete $consoleNotes("console.time")[`${label}`];
}

function consoleDuration(milliseconds) {
  if (milliseconds < 1000) return `${milliseconds}ms`;
  const seconds = ((milliseconds % 60000) / 1000).toFixed(3);
  const minutes = Math.floor(milliseconds / 60000);
  if (minutes === 0) return `${seconds}s`;
  if (minutes < 60) return `${minutes}:${seconds.padStart(6, "0")} (m:ss.mmm)`;
  return `${Math.floor(minutes / 60)}:${`${minutes % 60}`.padStart(2, "0")}:${seconds.padStart(6, "0")} (h:mm:ss.mmm)`;
}

// What `%j` gives.
function consoleJson(value) {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (error instanceof TypeError && error.message.includes("circular")) return "[Circular]";
    throw error;
  }
}
