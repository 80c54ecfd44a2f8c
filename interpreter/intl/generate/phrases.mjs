//! Lists and relative times.

import { pluralForms, template } from "./numbers.mjs";

export function phraseRows(tag) {
  const rows = {};
  for (const style of ["long", "short", "narrow"]) {
    for (const type of ["conjunction", "disjunction", "unit"]) {
      const separators = (length) => new Intl.ListFormat(tag, { type, style }).format(Array(length).fill("#")).split("#").slice(1, -1);
      rows[`list/${type}/${style}`] = [...separators(2), ...separators(4)].join("\t");
    }
    const [always, auto] = ["always", "auto"].map((numeric) => new Intl.RelativeTimeFormat(tag, { style, numeric }));
    for (const unit of ["second", "minute", "hour", "day", "week", "month", "quarter", "year"]) {
      for (const [tense, sign] of [["past", -1], ["future", 1]]) {
        const form = (value) => template(always.formatToParts(sign * value, unit)).replace(/[-+]/g, "[$&]");
        rows[`relative/${unit}/${style}/${tense}`] = pluralForms(form(5), { one: form(1), many: form(1e6) });
      }
      for (let value = -2; value <= 2; value++) {
        if (auto.format(value, unit) !== always.format(value, unit)) rows[`relative/${unit}/${style}/${value}`] = auto.format(value, unit);
      }
    }
  }
  return rows;
}
