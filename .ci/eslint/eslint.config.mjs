// Lints the JavaScript in the repository. Run it from the top folder, as .ci/run does.

import { readdirSync, readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const sources = (ending) =>
  readdirSync("interpreter/src", { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => readFileSync(`interpreter/src/${name}`, "utf8"));
const found = (texts, pattern) => texts.flatMap((text) => [...text.matchAll(pattern)].map((match) => match[1]));
const readonly = (names) => Object.fromEntries(names.map((name) => [name, "readonly"]));

// The interpreter's library scripts share one scope, which also holds the intrinsics that its Rust code defines.
const functions = found(sources(".js"), /^(?:async )?function\*? ?([\w$]+)/gm);
const intrinsics = found(sources(".rs"), /"(\$\w+)"/g);
const web = readonly(["console", "structuredClone", "URL", "URLSearchParams", "performance", "queueMicrotask", "setTimeout"]);
const topLevelIsUsed = { "no-unused-vars": ["error", { vars: "local" }] };

export default [
  // Test cases and fuzz inputs are odd on purpose.
  { ignores: ["target/", "fuzz/", "**/tests/"] },
  js.configs.recommended,
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  {
    files: ["interpreter/src/**/*.js"],
    languageOptions: { sourceType: "script", globals: { ...web, ...readonly([...functions, ...intrinsics]) } },
    rules: { ...topLevelIsUsed, "no-redeclare": ["error", { builtinGlobals: false }] },
  },
  {
    files: ["tools/src/**/*.js"],
    languageOptions: { sourceType: "script", globals: { ...web, llm: "readonly" } },
    rules: topLevelIsUsed,
  },
  {
    files: ["benches/**/*.js", "examples/**/*.js"],
    languageOptions: { sourceType: "commonjs", globals: { ...web, ...readonly(["addToDate", "llm", "user", "events"]) } },
  },
];
