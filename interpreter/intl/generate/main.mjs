//! Rewrites ../data from the CLDR data inside Node: `node generate/main.mjs /usr/share/zoneinfo/tzdata.zi`.
//!
//! Each file holds sorted `key<TAB>value` lines. A regional locale holds only what differs from its parent.

import { readFileSync, writeFileSync } from "node:fs";
import { dateRows } from "./dates.mjs";
import { numberRows, currencyDigits } from "./numbers.mjs";
import { phraseRows } from "./phrases.mjs";
import { zoneTables } from "./zones.mjs";

const PARENTS = {
  "en-US": null, "en-GB": "en-US", "en-CA": "en-US", "en-AU": "en-GB", "en-IN": "en-GB",
  "de-DE": null, "fr-FR": null, "es-ES": null, "es-MX": "es-ES",
  "it-IT": null, "nl-NL": null, "pt-BR": null, "sv-SE": null, "ja-JP": null,
};

function write(name, rows) {
  const lines = Object.keys(rows).sort().map((key) => `${key}\t${rows[key]}\n`);
  writeFileSync(new URL(`../data/${name}.tsv`, import.meta.url), lines.join(""));
}

/** An empty value hides the parent's row. */
function difference(rows, parent = {}) {
  const keys = Object.keys({ ...parent, ...rows }).filter((key) => rows[key] !== parent[key]);
  return Object.fromEntries(keys.map((key) => [key, rows[key] ?? ""]));
}

const zoneNames = [...readFileSync(process.argv[2], "utf8").matchAll(/^(?:Z|L \S+) (\S+)/gm)].map((match) => match[1]);
const { zones, names } = zoneTables(zoneNames, Object.keys(PARENTS));
write("zones", zones);
write("currencies", currencyDigits());

const tables = {};
for (const [tag, parent] of Object.entries(PARENTS)) {
  tables[tag] = { ...dateRows(tag), ...numberRows(tag), ...phraseRows(tag), ...names[tag] };
  write(tag, difference(tables[tag], tables[parent]));
}
