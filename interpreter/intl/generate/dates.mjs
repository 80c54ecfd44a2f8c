//! Date patterns, keyed by the skeleton of the requested fields. `{dd}` is a number; `{M:4}` indexes `names/4`.

const FIELDS = {
  weekday: { short: "E", long: "EEEE", narrow: "EEEEE" },
  era: { short: "G", long: "GGGG", narrow: "GGGGG" },
  year: { numeric: "y", "2-digit": "yy" },
  month: { numeric: "M", "2-digit": "MM", short: "MMM", long: "MMMM", narrow: "MMMMM" },
  day: { numeric: "d", "2-digit": "dd" },
  hour: { numeric: "h", "2-digit": "hh" },
  minute: { numeric: "m", "2-digit": "mm" },
  second: { numeric: "s", "2-digit": "ss" },
  timeZoneName: { short: "z", long: "zzzz", shortOffset: "O", longOffset: "OOOO" },
};
const STYLES = ["full", "long", "medium", "short"];
const PROBE = Date.UTC(2024, 0, 5, 3, 4, 5);
const count = (length, time) => Array.from({ length }, (_, at) => time(at));
const NAMED = {
  weekday: ["E", count(7, (day) => Date.UTC(2024, 0, 7 + day))],
  month: ["M", count(12, (month) => Date.UTC(2024, month, 5))],
  era: ["G", [Date.UTC(-5, 0), PROBE]],
  dayPeriod: ["a", [PROBE, PROBE + 12 * 36e5]],
};
/** Shared by all locales, so that equal patterns are spelled alike. */
const nameLists = new Map();

function combinations(names) {
  const add = (all, name) => all.flatMap((rest) => [rest, ...Object.keys(FIELDS[name]).map((width) => ({ ...rest, [name]: width }))]);
  return names.reduce(add, [{}]);
}

function skeleton(options) {
  const letters = Object.keys(FIELDS).map((name) => FIELDS[name][options[name]] ?? "").join("");
  return options.hourCycle === "h23" ? letters.replaceAll("h", "H") : letters;
}

export function dateRows(tag) {
  const rows = { hourCycle: new Intl.DateTimeFormat(tag, { hour: "numeric" }).resolvedOptions().hourCycle };
  const pattern = (options) => {
    const format = new Intl.DateTimeFormat(tag, { timeZone: "UTC", ...options });
    const token = ({ type, value }) => {
      if (type === "literal") return value;
      if (type === "timeZoneName") return "{z}";
      if (!NAMED[type] || (type === "month" && /^0?1$/.test(value))) {
        return `{${FIELDS[type][value.length === 2 ? "2-digit" : "numeric"]}}`;
      }
      const [letter, times] = NAMED[type];
      const list = times.map((time) => format.formatToParts(time).find((part) => part.type === type).value).join("\t");
      if (!nameLists.has(list)) nameLists.set(list, nameLists.size);
      rows[`names/${nameLists.get(list)}`] = list;
      return `{${letter}:${nameLists.get(list)}}`;
    };
    return format.formatToParts(PROBE).map(token).join("");
  };

  for (const date of combinations(["weekday", "era", "year", "month", "day"])) {
    const usable = date.era ? date.year && !date.weekday : skeleton(date);
    if (usable) rows[`date/${skeleton(date)}`] = pattern(date);
  }

  const day = { year: "numeric", day: "numeric" };
  const clock = { hour: "numeric", minute: "numeric" };
  const glues = { short: { month: "numeric" }, medium: { month: "short" }, long: { month: "long" }, full: { month: "long", weekday: "long" } };
  for (const [name, date] of Object.entries(glues)) {
    const whole = pattern({ ...day, ...date, ...clock });
    rows[`glue/${name}`] = whole.slice(pattern({ ...day, ...date }).length, -pattern(clock).length);
  }

  // A row is left out where the reader's fallbacks give the same: first to the short zone name, then to gluing.
  for (const date of combinations(["weekday"])) {
    for (const fields of combinations(["hour", "minute", "second", "timeZoneName"])) {
      if (!(fields.hour || fields.minute || fields.second) || (fields.hour && fields.second && !fields.minute)) continue;
      for (const hourCycle of fields.hour ? ["h12", "h23"] : [undefined]) {
        const time = { ...fields, hourCycle };
        const stored = (options) => rows[`time/${skeleton(options)}`] ?? (options.timeZoneName && rows[`time/${skeleton({ ...options, timeZoneName: "short" })}`]);
        const glued = date.weekday && rows[`date/${skeleton(date)}`] + rows["glue/short"] + stored(time);
        const whole = pattern({ ...date, ...time });
        if (whole !== (stored({ ...date, ...time }) || glued)) rows[`time/${skeleton({ ...date, ...time })}`] = whole;
      }
    }
  }
  rows["time/z"] = "{z}";

  for (const dateStyle of [undefined, ...STYLES]) {
    if (dateStyle) rows[`style/${dateStyle}//`] = pattern({ dateStyle });
    for (const timeStyle of STYLES) {
      for (const hourCycle of ["h12", "h23"]) {
        rows[`style/${dateStyle ?? ""}/${timeStyle}/${hourCycle === "h12" ? "h" : "H"}`] = pattern({ dateStyle, timeStyle, hourCycle });
      }
    }
  }
  return rows;
}
