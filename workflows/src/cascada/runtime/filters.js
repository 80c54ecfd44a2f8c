//! The filters, which behave as those of Nunjucks do.

// What the filters of text take `none`, `undefined` and `false` for.
function $orEmpty(value) {
  return value === false ? "" : (value ?? "");
}

// `text`, which is as safe from escaping as `source` was.
function $alike(source, text) {
  return source instanceof String ? new String(text) : text;
}

// The part of an item at a path such as "address.city".
function $attribute(item, path) {
  const keys = typeof path === "string" ? path.split(".") : [path];
  return keys.reduce((holder, key) => $own(holder ?? {}, key), item);
}

// A filter of lists waits for all the items of a stream.
function $whole(value) {
  return $isStream(value) ? [...value] : value;
}

function $order(a, b) {
  return a < b ? -1 : a > b ? 1 : 0;
}

function $absFilter(number) {
  return Math.abs(number);
}

function $batchFilter(items, size, filler) {
  if (!(size >= 1)) $fail("`batch` needs a size of at least 1");
  const batches = $range(0, items.length, size).map((start) => Array.from(items.slice(start, start + size)));
  const last = batches[batches.length - 1];
  while (filler && last?.length < size) last.push(filler);
  return batches;
}

function $capitalizeFilter(value) {
  const text = $orEmpty(value).toLowerCase();
  return $alike(value, text.charAt(0).toUpperCase() + text.slice(1));
}

function $centerFilter(value, width) {
  const text = String($orEmpty(value));
  const room = Math.max(0, (width || 80) - text.length);
  return $alike(value, " ".repeat(Math.floor(room / 2)) + text + " ".repeat(Math.ceil(room / 2)));
}

function $defaultFilter(value, fallback, alsoIfFalsy) {
  return (alsoIfFalsy ? !value : value === undefined) ? fallback : value;
}

function $dictsortFilter(object, caseSensitive, by = "key") {
  if (!$isPlain(object)) $fail(`\`dictsort\` needs an object, not ${$kindOf(object)}`);
  if (by !== "key" && by !== "value") $fail('`dictsort` sorts by "key" or by "value"');
  const folded = (value) => (typeof value === "string" && !caseSensitive ? value.toUpperCase() : value);
  const part = by === "key" ? 0 : 1;
  return Object.entries(object).sort((a, b) => $order(folded(a[part]), folded(b[part])));
}

function $dumpFilter(value, spaces) {
  return JSON.stringify(value, null, spaces);
}

function $escapeFilter(value) {
  return value instanceof String ? value : $forceescapeFilter(value);
}

function $firstFilter(items) {
  return items[0];
}

function $floatFilter(value, fallback) {
  const number = parseFloat(value);
  return Number.isNaN(number) ? fallback : number;
}

function $forceescapeFilter(value) {
  const entities = { "&": "amp", '"': "quot", "'": "#39", "<": "lt", ">": "gt", "\\": "#92" };
  return new String($text(value).replace(/[&"'<>\\]/g, (special) => `&${entities[special]};`));
}

function $groupbyFilter(items, by) {
  const key = (item, index) => (typeof by === "function" ? by(item, index) : by ? $attribute(item, by) : item);
  return { ...Object.groupBy(items, key) };
}

function $indentFilter(value, width, firstToo) {
  const [text, margin] = [$orEmpty(value), " ".repeat(width || 4)];
  return text === "" ? "" : $alike(value, (firstToo ? margin : "") + text.replaceAll("\n", `\n${margin}`));
}

function $intFilter(value, fallback, base = 10) {
  const number = parseInt(value, base);
  return Number.isNaN(number) ? fallback : number;
}

function $joinFilter(items, separator, attribute) {
  return (attribute ? (items ?? []).map((item) => item[attribute]) : items).join(separator || "");
}

function $lastFilter(items) {
  return items[items.length - 1];
}

function $lengthFilter(value) {
  return $isPlain(value) ? Object.keys(value).length : $orEmpty(value).length;
}

function $listFilter(value) {
  if (Array.isArray(value)) return value;
  if (typeof $unmarked(value) === "string") return [...value];
  if (!$isPlain(value)) $fail(`\`list\` cannot list ${$kindOf(value)}`);
  return Object.entries(value).map(([key, value]) => ({ key, value }));
}

function $lowerFilter(value) {
  return $orEmpty(value).toLowerCase();
}

function $nl2brFilter(value) {
  return $alike(value, (value ?? "").replace(/\r?\n/g, "<br />\n"));
}

function $randomFilter(items) {
  return items[Math.floor(Math.random() * items.length)];
}

function $rejectFilter(items, test = "truthy", argument) {
  return Array.from(items).filter((item) => !$test(test, item, argument));
}

function $rejectattrFilter(items, attribute) {
  return items.filter((item) => !item[attribute]);
}

function $replaceFilter(value, old, replacement, count = -1) {
  if (old instanceof RegExp) return value.replace(old, replacement);
  const isText = (part) => typeof $unmarked(part) === "string" || typeof part === "number";
  if (!isText(value) || !isText(old)) return value;
  if (old === "") return $alike(value, ["", ...String(value), ""].join(`${replacement}`));
  let left = count;
  return $alike(value, String(value).replaceAll(String(old), (found) => (left-- === 0 ? ((left = 0), found) : replacement)));
}

function $reverseFilter(value) {
  const items = Array.from(value ?? []).reverse();
  return typeof $unmarked(value) === "string" ? $alike(value, items.join("")) : items;
}

function $roundFilter(number, precision, method) {
  const scale = 10 ** (precision || 0);
  const scaled = number * scale;
  return (method === "ceil" ? Math.ceil(scaled) : method === "floor" ? Math.floor(scaled) : Math.round(scaled)) / scale;
}

function $safeFilter(value) {
  return new String(value ?? "");
}

function $selectFilter(items, test = "truthy", argument) {
  return Array.from(items).filter((item) => $test(test, item, argument));
}

function $selectattrFilter(items, attribute) {
  return items.filter((item) => item[attribute]);
}

function $sliceFilter(items, count, filler) {
  const [size, longer] = [Math.floor(items.length / count), items.length % count];
  const start = (index) => index * size + Math.min(index, longer);
  const column = (index) => items.slice(start(index), start(index + 1));
  return $range(count).map((index) => (filler && index >= longer ? [...column(index), filler] : column(index)));
}

function $sortFilter(items, reverse, caseSensitive, attribute) {
  const key = (item) => (attribute ? $attribute(item, attribute) : item);
  const compare = (a, b) =>
    typeof a === "string" && typeof b === "string" && !caseSensitive ? $order(a.toLowerCase(), b.toLowerCase()) : $order(a, b);
  return Array.from(items ?? []).sort((a, b) => (reverse ? compare(key(b), key(a)) : compare(key(a), key(b))));
}

function $stringFilter(value) {
  return $alike(value, value.toString());
}

function $striptagsFilter(value, keepsLines) {
  const text = $orEmpty(value).replace(/<!--[^]*?-->|<\/?[a-z][a-z\d]*\b[^>]*>/gi, "").trim();
  if (!keepsLines) return $alike(value, text.replace(/\s+/g, " "));
  const lines = text.split(/\r?\n/).map((line) => line.split(" ").filter((word) => word).join(" "));
  return $alike(value, lines.join("\n").replace(/\n{3,}/g, "\n\n"));
}

function $sumFilter(items, attribute, start = 0) {
  return start + (attribute ? (items ?? []).map((item) => item[attribute]) : items).reduce((sum, item) => sum + item, 0);
}

function $titleFilter(value) {
  return $alike(value, $orEmpty(value).split(" ").map((word) => $capitalizeFilter(word)).join(" "));
}

function $trimFilter(value) {
  return $alike(value, value.trim());
}

function $truncateFilter(value, length, cutsWords, end) {
  const [text, most] = [$orEmpty(value), length || 255];
  if (text.length <= most) return text;
  const space = cutsWords ? -1 : text.lastIndexOf(" ", most);
  return $alike(value, text.substring(0, space < 0 ? most : space) + (end ?? "..."));
}

function $upperFilter(value) {
  return $orEmpty(value).toUpperCase();
}

function $urlencodeFilter(value) {
  if (typeof $unmarked(value) === "string") return encodeURIComponent(value);
  const pairs = Array.isArray(value) ? value : Object.entries(value ?? {});
  return pairs.map(([key, item]) => `${encodeURIComponent(key)}=${encodeURIComponent(item)}`).join("&");
}

function $urlizeFilter(text, length, nofollow) {
  return text.replace(/\S+/g, (word) => {
    const bare = word.replace(/^(\(|<|&lt;)/, "").replace(/([.,)]|&gt;)$/, "");
    const link = (scheme) => `<a href="${scheme}${bare}"${nofollow === true ? ' rel="nofollow"' : ""}>${bare.substr(0, length)}</a>`;
    if (/^https?:\/\//.test(bare)) return link("");
    if (bare.startsWith("www.")) return link("http://");
    if (/^[\w.!#$%&'*+/=?^`{|}~-]+@[a-z\d-]+(\.[a-z\d-]+)+$/i.test(bare)) return `<a href="mailto:${bare}">${bare}</a>`;
    return /\.(com|net|org)([:/]|$)/.test(bare) ? link("http://") : word;
  });
}

function $wordcountFilter(value) {
  return $orEmpty(value).match(/\w+/g)?.length ?? null;
}
