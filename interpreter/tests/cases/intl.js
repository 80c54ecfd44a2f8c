// Intl and the methods that take a locale. The formats themselves are tested in the crate planscript-intl.
const fails = (run) => { try { run(); } catch (error) { return error.name; } };
const money = new Intl.NumberFormat("en-US", { style: "currency", get currency() { return "eur"; } });
console.log([1234.5, -0.005, "12345678901234567890.125"].map(money.format).join(" "), money.format === money.format);
//: €1,234.50 -€0.01 €12,345,678,901,234,567,890.13 true
console.log((1234567.891).toLocaleString(), (1234567.891).toLocaleString(["de", "en"]), (0.256).toLocaleString("default", { style: "percent" }));
//: 1,234,567.891 1.234.567,891 26%
console.log(JSON.stringify(Intl.NumberFormat("en-GB", { notation: "compact" }).formatToParts(1500)));
//: [{"type":"integer","value":"1"},{"type":"decimal","value":"."},{"type":"fraction","value":"5"},{"type":"compact","value":"k"}]
console.log(money.resolvedOptions().currency, money.resolvedOptions().maximumFractionDigits, `${money}`);
//: EUR 2 [object Intl.NumberFormat]
const time = new Date("2024-07-05T00:04:05Z");
console.log(time.toLocaleString(), "|", time.toLocaleDateString("en-GB"), "|", time.toLocaleTimeString("de-DE"));
//: 7/5/2024, 12:04:05 AM | 05/07/2024 | 00:04:05
console.log(time.toLocaleString("en-US", { timeZone: "America/New_York", dateStyle: "full", timeStyle: "long" }));
//: Thursday, July 4, 2024 at 8:04:05 PM EDT
const day = new Intl.DateTimeFormat("fr-FR", { month: "long", day: "numeric" });
console.log(day.format(time), JSON.stringify(day.formatToParts(0)), day.resolvedOptions().timeZone);
//: 5 juillet [{"type":"day","value":"1"},{"type":"literal","value":" "},{"type":"month","value":"janvier"}] UTC
console.log(["b", "a10", "Ä", "a2", "B"].sort((a, b) => a.localeCompare(b)).join());
//: Ä,a10,a2,b,B
console.log(["b", "a10", "Ä", "a2", "Ω"].sort(new Intl.Collator("sv", { numeric: true }).compare).join());
//: a2,a10,b,Ä,Ω
console.log("é".localeCompare("E", undefined, { sensitivity: "base" }), "ω".localeCompare("Ω"));
//: 0 -1
console.log(new Intl.ListFormat("en", { type: "disjunction" }).format(new Set(["a", "b", "c"])));
//: a, b, or c
console.log([1, 2, 3, 11].map((n) => new Intl.PluralRules("en", { type: "ordinal" }).select(n)).join());
//: one,two,few,other
const relative = new Intl.RelativeTimeFormat("es", { numeric: "auto" });
console.log(relative.format(-1, "day"), JSON.stringify(relative.formatToParts(3, "weeks")));
//: ayer [{"type":"literal","value":"dentro de "},{"type":"integer","value":"3","unit":"week"},{"type":"literal","value":" semanas"}]
console.log(Intl.Collator.supportedLocalesOf(["EN-gb", "tlh", "en-GB"]).join());
//: en-GB
console.log(fails(() => (1).toLocaleString("en", { style: "currency" })), fails(() => day.format(NaN)), fails(() => Intl.ListFormat()));
//: TypeError RangeError TypeError
console.log(fails(() => time.toLocaleString("en", { timeZone: "Mars/Olympus" })), fails(() => (1).toLocaleString(null)));
//: RangeError TypeError
// Node would fall back to another locale or calendar here.
console.log(fails(() => (1).toLocaleString("tlh")), fails(() => time.toLocaleString("en", { calendar: "hebrew" })));
//: RangeError RangeError
console.log("é".toLocaleUpperCase(["fr", "en"]), "É".toLocaleLowerCase("default"));
//: É é
