// Lints the JavaScript in the repository. Run it from the top folder, as .ci/run does.

import { readdirSync, readFileSync } from "node:fs";
import js from "@eslint/js";
import globals from "globals";

const sources = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => readFileSync(`${folder}/${name}`, "utf8"));
const found = (texts, pattern) => texts.flatMap((text) => [...text.matchAll(pattern)].map((match) => match[1]));
const readonly = (names) => Object.fromEntries(names.map((name) => [name, "readonly"]));

// A crate's library scripts share one scope. It also holds the names that the crate's Rust code defines.
const functionsIn = (folder) => found(sources(folder, ".js"), /^(?:async )?function\*? ?([\w$]+)/gm);
const generated = found(sources("workflows/src", ".rs"), /(\$\$\w+)/g);
const intrinsics = found(sources("interpreter/src", ".rs"), /"(\$\w+)"/g);
const tools = readonly(["__streams", "addToDate", "events", "files", "llm", "retrieval", "user", "workflow"]);
const web = readonly(["console", "structuredClone", "URL", "URLSearchParams", "performance", "queueMicrotask", "setTimeout"]);
const topLevelIsUsed = { "no-unused-vars": ["error", { vars: "local" }] };
const sharingOneScope = (folder, others) => ({
  files: [`${folder}/**/*.js`],
  languageOptions: { sourceType: "script", globals: { ...web, ...others, ...readonly(functionsIn(folder)) } },
  rules: { ...topLevelIsUsed, "no-redeclare": ["error", { builtinGlobals: false }] },
});

export default [
  // Test cases and fuzz inputs are odd on purpose.
  { ignores: ["target/", "fuzz/", "**/tests/*", "!server/tests/browser/"] },
  js.configs.recommended,
  { files: ["**/*.mjs", "**/*.cjs"], languageOptions: { globals: globals.node } },
  { files: ["server/page/**/*.js", "server/tests/browser/*.mjs"], languageOptions: { globals: globals.browser } },
  sharingOneScope("engine/src", tools),
  sharingOneScope("interpreter/src", readonly(intrinsics)),
  sharingOneScope("src", {}),
  sharingOneScope("tools/src", tools),
  sharingOneScope("workflows/src", { ...tools, ...readonly(generated) }),
  {
    files: ["benches/**/*.js", "examples/**/*.js"],
    languageOptions: { sourceType: "commonjs", globals: { ...web, ...tools } },
  },
];
