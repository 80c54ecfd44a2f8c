//! Prints seeded random calls with Node's answers: `node generate/cases.mjs 100 > tests/it/node.jsonl`.
//!
//! The argument is the number of calls of each kind. A line is `[kind, locale or zone, options, input, answer]`.

let seed = Number(process.argv[3] ?? 1);
const random = () => ((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32);
const below = (count) => Math.floor(random() * count);
const pick = (...choices) => choices[below(choices.length)];
const words = (text) => pick(...text.split(" "));
const maybe = (chance, value) => (random() < chance ? value : undefined);
const joined = (parts) => parts.map(({ type, value }) => (type === "literal" ? value : `<${type} ${value}>`)).join("");

const locale = () => words("en-US en-GB de-DE fr-FR es-ES en-CA en-AU en-IN es-MX it-IT ja-JP nl-NL pt-BR sv-SE en de");
const zone = () => pick("UTC", "America/New_York", "Europe/Berlin", "Asia/Kolkata", "Australia/Lord_Howe", "Europe/London");
const number = () => pick(1, 1, -1) * pick(
  pick(0, 1, 2, 0.5, 1.005, 2.5, 11, 21, 999.9995, 1000, 999999, 1e6, NaN, Infinity),
  below(10) * 10 ** below(18), below(100000) / 100, below(100000) / 8, random() * 10 ** (below(24) - 8), below(200),
);
const time = () => Math.floor(pick(random() * 1.7e12, 1.6e12 + random() * 1.5e11, 17e11 + below(9000) * 36e5));
const text = (number) => (Object.is(number, -0) ? "-0" : String(number));
const digits = () => ({
  minimumIntegerDigits: maybe(0.05, 1 + below(6)),
  minimumFractionDigits: maybe(0.25, below(4)),
  maximumFractionDigits: maybe(0.35, below(6)),
  minimumSignificantDigits: maybe(0.05, 1 + below(3)),
  maximumSignificantDigits: maybe(0.1, 1 + below(6)),
});
const DATE_TEXTS = [
  "2024-03-10T02:30:00.123+05:30", "2024-11-03T01:30", "2024-03-10 02:30", "+012024-02-30", "1/2/24 3:04:05 pm EST",
  "Tue Mar 5 2024 10:00:00 GMT-0800 (PST)", "5 March 2024, 24:00 Z", "2024/03/31 2:30:15.5 -7", "Sept. 5, 99", "Week 12",
];
function dateText() {
  const pieces = pick(...DATE_TEXTS).match(/\d+|[a-z]+|./gi);
  const piece = () => pick("", "", " ", "-", ":", ".", "T", "Z", "+", "(", ")", "am", "UTC", "jun", "x", "0", "00", "13", "31", "60", "1999");
  for (let edits = below(4); edits > 0; edits--) pieces.splice(below(pieces.length), below(3), piece());
  return pieces.join("");
}
const word = () => Array.from({ length: 1 + below(3) }, () => pick(..."aAáäÄbñnzåoö129 -_ßか")).join("");
const inZone = (run) => (name, _, input) => ((process.env.TZ = name), run(input));

const KINDS = {
  number: [
    () => [locale(), {
      ...pick({}, { style: "percent" },
        { style: "currency", currency: pick(words("USD EUR GBP JPY CHF KWD ZZZ"), pick(...Intl.supportedValuesOf("currency"))), currencyDisplay: maybe(0.5, words("code name narrowSymbol")), currencySign: maybe(0.2, "accounting") },
        { style: "unit", unit: pick("mile-per-hour", ...Intl.supportedValuesOf("unit")), unitDisplay: words("short long narrow") }),
      ...digits(),
      notation: maybe(0.35, words("compact compact compact scientific engineering")),
      compactDisplay: maybe(0.3, "long"),
      signDisplay: maybe(0.2, words("never always exceptZero negative")),
      useGrouping: maybe(0.15, pick(true, false, "min2", "always", "auto")),
      roundingMode: maybe(0.15, words("ceil floor expand trunc halfCeil halfFloor halfTrunc halfEven")),
      roundingPriority: maybe(0.03, words("morePrecision lessPrecision")),
      trailingZeroDisplay: maybe(0.05, "stripIfInteger"),
      ...maybe(0.03, { roundingIncrement: pick(2, 5, 25, 50, 2500), minimumFractionDigits: 2, maximumFractionDigits: 2 }),
    }, text(number())],
    (tag, options, input) => joined(new Intl.NumberFormat(tag, options).formatToParts(Number(input))),
  ],
  date: [
    () => {
      const [date, clock] = pick([0.7, 0], [0, 1], [0.7, 1], [0.2, 1]);
      const width = () => words("numeric 2-digit");
      const minute = maybe(clock * 0.8, width());
      const second = minute && maybe(0.5, width());
      const fields = {
        weekday: maybe(date / 2, words("short long narrow")), year: maybe(date, width()), day: maybe(date, width()),
        month: maybe(date, words("numeric 2-digit short long narrow")), era: maybe(date / 20, words("short long narrow")),
        hour: maybe(clock * 0.9, width()), minute, second, fractionalSecondDigits: second && maybe(0.1, 1 + below(3)),
        timeZoneName: maybe(0.25, words("short long shortOffset longOffset")),
      };
      const style = () => maybe(0.7, words("full long medium short"));
      return [locale(), {
        ...pick(fields, fields, fields, { dateStyle: style(), timeStyle: style() }),
        hour12: maybe(0.2, pick(true, false)), hourCycle: maybe(0.1, words("h11 h12 h23 h24")),
        timeZone: pick(zone(), pick(...Intl.supportedValuesOf("timeZone"))),
      }, time()];
    },
    (tag, options, input) => {
      const methods = ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"];
      const texts = methods.map((method) => answer(() => new Date(input)[method](tag, options)));
      return [joined(new Intl.DateTimeFormat(tag, options).formatToParts(input)), ...texts];
    },
  ],
  parse: [() => [zone(), {}, dateText()], inZone((input) => text(Date.parse(input)))],
  print: [
    () => [zone(), {}, pick(time(), Math.floor((random() - 0.5) * pick(2e14, 1.7e16)))],
    inZone((input) => ["toISOString", "toUTCString", "toString"].map((method) => new Date(input)[method]().replace(Math.abs(input) > 2e12 || input < 0 ? / \(.*/ : "", ""))),
  ],
  plain: [
    () => ["", {}, [text(pick(number(), number(), 1e21, random() * 10 ** (below(600) - 300))), pick(below(4), below(21), below(100)), 2 + below(35)]],
    (_, __, [input, count, radix]) => [(+input).toFixed(count), (+input).toExponential(count), (+input).toExponential(), (+input).toPrecision(count + 1), (+input).toString(radix)],
  ],
  read: [
    () => ["", {}, [Array.from({ length: below(7) }, () => pick(" ", "-", "+", ".", "e", "0x", "f", "0", "1", "1", "25", "987", "Infinity")).join(""), pick(0, 0, 2, 8, 10, 16, 1, 37)]],
    (_, __, [input, radix]) => [text(parseFloat(input)), text(parseInt(input, radix))],
  ],
  compare: [
    () => [locale(), {
      numeric: maybe(0.3, true), sensitivity: maybe(0.5, words("base accent case variant")),
      caseFirst: maybe(0.3, words("upper lower")), ignorePunctuation: maybe(0.2, true),
    }, [word(), word()]],
    (tag, options, [a, b]) => new Intl.Collator(tag, options).compare(a, b),
  ],
  plural: [
    () => [locale(), { type: words("cardinal ordinal"), ...digits() }, text(number())],
    (tag, options, input) => new Intl.PluralRules(tag, options).select(Number(input)),
  ],
  list: [
    () => [locale(), { type: words("conjunction disjunction unit"), style: words("long short narrow") }, Array.from({ length: below(6) }, () => words("Ana Inés hielo hijo otro 8 11 110"))],
    (tag, options, input) => joined(new Intl.ListFormat(tag, options).formatToParts(input)),
  ],
  relative: [
    () => [locale(), { numeric: words("always auto"), style: words("long short narrow") }, [text(pick(number(), below(7) - 3)), words("second minutes hour day days week month quarter year")]],
    (tag, options, [value, unit]) => joined(new Intl.RelativeTimeFormat(tag, options).formatToParts(Number(value), unit)),
  ],
};

function answer(run) {
  try {
    return run();
  } catch (error) {
    return error.name;
  }
}

for (const [kind, [make, run]] of Object.entries(KINDS)) {
  for (let left = Number(process.argv[2]); left > 0; left--) {
    const call = make();
    console.log(JSON.stringify([kind, ...call, answer(() => run(...call))]));
  }
}
