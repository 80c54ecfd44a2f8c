//! The names of time zones, which depend on the zone, the period and the offset.

const DAY = 864e5;

function namer(tag, timeZone, timeZoneName) {
  const format = new Intl.DateTimeFormat(tag, { timeZone, timeZoneName, hour: "numeric" });
  return (time) => format.formatToParts(time).find((part) => part.type === "timeZoneName").value;
}

/** Splits a zone's history wherever one offset changes its name. Each period maps offsets to a time that has them. */
function periods(zone) {
  const [name, offset] = ["long", "longOffset"].map((style) => namer("en-US", zone, style));
  const seconds = (text) => {
    const [hours, minutes = 0, rest = 0] = text.slice(4).split(":").map(Number);
    return (text[3] === "-" ? -1 : 1) * (hours * 3600 + minutes * 60 + rest);
  };
  const found = [{ start: -8.64e15, offsets: new Map() }];
  for (let time = Date.UTC(1840, 0), last; time < Date.UTC(2040, 0); last = time, time += (time < 0 ? 120 : 25) * DAY) {
    const sample = { time, name: name(time) };
    const east = seconds(offset(time));
    if ((found.at(-1).offsets.get(east) ?? sample).name !== sample.name) {
      let [before, after] = [last, time];
      while (after - before > 1) {
        const middle = Math.floor((before + after) / 2);
        if (name(middle) === sample.name && offset(middle) === offset(time)) after = middle;
        else before = middle;
      }
      // The other offsets keep their names until a sample says otherwise.
      found.push({ start: after, offsets: new Map([...found.at(-1).offsets].filter(([, old]) => old.time > time - 366 * DAY)) });
    }
    found.at(-1).offsets.set(east, sample);
  }
  return found;
}

/** What `Date.prototype.toString` calls the zone in standard time and in daylight time. */
function plainNames(zone) {
  process.env.TZ = zone;
  const seen = new Set();
  for (let year = 2030; year >= 1970 && seen.size < 2; year--) {
    for (const month of [0, 6]) seen.add(/\((.*)\)/.exec(new Date(year, month, 15))[1]);
  }
  const isDaylight = (name) => /Summer|Daylight|Irish/.test(name);
  const [standard, daylight = standard] = [...seen].sort((a, b) => isDaylight(a) - isDaylight(b));
  return [standard, daylight];
}

export function zoneTables(allNames, tags) {
  const zones = {};
  const names = Object.fromEntries(tags.map((tag) => [tag, {}]));
  const ids = new Map();
  const idOf = (namers, time) => {
    const forms = namers.map((pair) => pair.map((name) => name(time).replace(/^(GMT|UTC)[-+−].*/, "")).join("\t"));
    if (forms.every((form) => form === "\t")) return null;
    if (!ids.has(forms.join())) ids.set(forms.join(), ids.size);
    const id = ids.get(forms.join());
    tags.forEach((tag, at) => (names[tag][`zone/${id}`] = forms[at]));
    return id;
  };
  for (const name of allNames.filter((name) => name !== "Factory").sort()) {
    const zone = new Intl.DateTimeFormat("en-US", { timeZone: name }).resolvedOptions().timeZone;
    if (zone !== name) zones[`alias/${name}`] = zone;
    if (zones[zone]) continue;
    const namers = tags.map((tag) => ["short", "long"].map((style) => namer(tag, zone, style)));
    const history = periods(zone).map(({ start, offsets }) => {
      const named = [...offsets].map(([east, { time }]) => [east, idOf(namers, time)]).filter(([, id]) => id !== null);
      return [start / 1000, ...named.map((pair) => pair.join("="))].join(" ");
    });
    zones[zone] = [...plainNames(zone), ...history].join("\t");
  }
  process.env.TZ = "UTC";
  for (const tag of tags) {
    names[tag].offset = ["Etc/GMT-1", "Etc/GMT+1"].map((zone) => namer(tag, zone, "shortOffset")(0).slice(0, -1)).join("\t");
  }
  return { zones, names };
}
