//! Number patterns. `#` is the number, `¤` the currency, `-`, `+` and `%` the signs, and `[text]` a name.

const NUMBER = new Set(["integer", "group", "decimal", "fraction"]);
const SIGNS = { minusSign: "-", plusSign: "+", percentSign: "%" };
const SIGNED = [[1, "auto"], [-1, "auto"], [1, "always"]];
const RATES = ["kilobit", "megabit", "gigabit", "byte", "kilobyte", "megabyte", "gigabyte", "meter"];
const UNITS = [
  ...Intl.supportedValuesOf("unit"),
  ...RATES.map((unit) => `${unit}-per-second`),
  "kilometer-per-hour", "mile-per-hour", "mile-per-gallon", "liter-per-kilometer",
];
/** Every code that has a name, which is more than `supportedValuesOf` lists. */
const CURRENCIES = (() => {
  const names = new Intl.DisplayNames("en", { type: "currency", fallback: "none" });
  const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
  return letters.flatMap((a) => letters.flatMap((b) => letters.map((c) => a + b + c))).filter((code) => names.of(code));
})();

export function template(parts, symbolic = false) {
  const piece = ({ type, value }) => {
    if (NUMBER.has(type)) return "#";
    if (type === "currency" && symbolic) return "¤";
    return type === "literal" ? value : (SIGNS[type] ?? `[${value}]`);
  };
  return parts.map(piece).join("").replace(/#+/, "#");
}

/** The `other` form, then `category=form` for each that differs. */
export function pluralForms(other, forms) {
  const differing = Object.entries(forms).filter(([, form]) => form !== other);
  return [other, ...differing.map((pair) => pair.join("="))].join("\t");
}

export function currencyDigits() {
  const digits = (currency) => new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits;
  return Object.fromEntries(CURRENCIES.map((code) => [code, digits(code)]).filter(([, count]) => count !== 2));
}

export function numberRows(tag) {
  const parts = (value, options) => new Intl.NumberFormat(tag, options).formatToParts(value);
  const part = (type, value, options) => parts(value, options).find((part) => part.type === type)?.value;
  const counted = (options) => {
    const form = (value) => template(parts(value, { ...options, minimumFractionDigits: 0 }));
    return pluralForms(form(5), { one: form(1), many: form(1e6) });
  };
  const rows = {
    symbols: [
      part("decimal", 0.5),
      part("group", 1e6),
      part("minusSign", -1),
      part("exponentSeparator", 1, { notation: "scientific" }),
      part("nan", NaN),
      parts(1e8).at(-3).value.length,
      part("group", 1000) ? 1 : 2,
    ].join("\t"),
  };

  const money = (currency, options) => ({ style: "currency", currency, ...options });
  const euro = money("EUR", { currencyDisplay: "narrowSymbol" });
  const styles = { decimal: {}, percent: { style: "percent" }, currency: euro, accounting: { ...euro, currencySign: "accounting" } };
  for (const [name, options] of Object.entries(styles)) {
    rows[`number/${name}`] = SIGNED.map(([value, signDisplay]) => template(parts(value, { ...options, signDisplay }), true)).join("\t");
  }

  for (const [name, options] of Object.entries({ short: {}, long: { compactDisplay: "long" }, currency: euro })) {
    for (let magnitude = 3; magnitude < 20; magnitude++) {
      const compact = (lead, signDisplay) => parts(lead * 10 ** magnitude, { ...options, signDisplay, notation: "compact", useGrouping: false });
      const form = (lead, sign = 1) => template(compact(lead * sign), true).replace("-", "");
      const shift = magnitude + 1 - compact(5).find((part) => part.type === "integer").value.length;
      if (shift === 0) continue;
      rows[`compact/${name}/${magnitude}`] = `${shift}\t${
        name === "currency" ? SIGNED.map(([sign, signDisplay]) => template(compact(5 * sign, signDisplay), true)).join("\t") : pluralForms(form(5), { one: form(1, -1), ...(form(1) !== form(1, -1) && { 1: form(1) }) })
      }`;
    }
  }

  for (const code of CURRENCIES) {
    const symbols = ["symbol", "narrowSymbol"].map((currencyDisplay) => part("currency", 1, money(code, { currencyDisplay })));
    if (symbols.some((symbol) => symbol !== code)) rows[`symbol/${code}`] = symbols.join("\t");
    const name = counted(money(code, { currencyDisplay: "name" }));
    if (name !== counted(money("ZZZ", { currencyDisplay: "name" })).replaceAll("ZZZ", code)) rows[`currency/${code}`] = name;
    // A few withdrawn currencies have separators or a pattern of their own.
    const shape = (code) => new Intl.NumberFormat(tag, money(code, { currencyDisplay: "code", minimumFractionDigits: 2 })).format(-12345.5).replace(code, "");
    if (shape(code) !== shape("ZZZ")) rows[`irregular/${code}`] = shape(code);
  }
  rows["currency/other"] = counted(money("ZZZ", { currencyDisplay: "name" })).replaceAll("[ZZZ]", "¤");

  rows["compact/percent"] = template(parts(0.05, { style: "percent", notation: "compact" }));
  for (const unit of UNITS) {
    for (const unitDisplay of ["short", "long", "narrow"]) rows[`unit/${unit}/${unitDisplay}`] = counted({ style: "unit", unit, unitDisplay });
  }
  return rows;
}
