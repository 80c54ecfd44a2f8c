// A script or a workflow's file, coloured, with lines that can be marked.

import { fill, h } from "../lib/dom.js";
import { count } from "../lib/words.js";
import { exact, more } from "./text.js";

const KEYWORDS =
  "async await break case catch class const continue default delete do else export extends finally for function if " +
  "in instanceof let new of return switch throw try typeof var while yield";
const QUOTED = /"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'/;
const NUMBER = /\b(?:\d[\d_.]*|true|false|null|undefined)\b/;

/** @param {Record<string, RegExp>} rules */
const grammar = (rules) =>
  new RegExp(
    Object.entries(rules)
      .map(([name, rule]) => `(?<${name}>${rule.source})`)
      .join("|"),
    "gm",
  );

const SCRIPT = grammar({
  comment: /\/\/.*|\/\*[^]*?(?:\*\/|(?![^]))/,
  quoted: new RegExp(`${QUOTED.source}|\`(?:[^\`\\\\]|\\\\[^])*\``),
  keyword: new RegExp(`(?<![.\\w$])(?:${KEYWORDS.replaceAll(" ", "|")})\\b`),
  number: NUMBER,
  name: /(?<![\w$])[\w$]+(?=\()/,
});
const YAML = grammar({
  comment: /(?<!\S)#.*/,
  keyword: /(?<=^[ -]{0,40})[\w-]+(?=:(?: |$))/,
  name: /\{\{[^{}\n]*\}\}/,
});
const TEMPLATE = grammar({ keyword: /^#{1,6} .*|\{%[^%\n]*%\}/, name: /\{\{?[^{}\n]*\}\}?/, comment: /^---$/ });

/** A file or a line that has more is not coloured. */
const [COLOURED_CHARACTERS, COLOURED_TOKENS] = [100_000, 200];

/** A longer file is drawn around its marked line. */
const LINES_AT_ONCE = 600;

/** @typedef {{ text: string, kind?: string }} Token */
/** @typedef {"active" | "waiting" | "failed"} Mark */

/** @type {Record<Mark, string>} */
const MARKS = { active: "Running", waiting: "Waiting", failed: "Failed" };

/**
 * @param {string} name Its ending picks the colours.
 * @param {string} source
 */
export function codeView(name, source) {
  const lines = tokenize(name, source.replaceAll("\r\n", "\n").replace(/\n$/, ""));
  const element = h("div", { class: "code", tabindex: 0, role: "group", "aria-label": "Code" });
  /** @type {Map<number, HTMLElement>} */
  const rows = new Map();
  /** @type {Map<number, Mark>} */
  let marks = new Map();

  /** @param {number} from Counted from 0. */
  function drawFrom(from) {
    const to = Math.min(lines.length, from + LINES_AT_ONCE);
    rows.clear();
    lines.slice(from, to).forEach((tokens, index) => {
      const parts =
        tokens.length > COLOURED_TOKENS ? [{ text: tokens.map(({ text }) => text).join(""), kind: "" }] : tokens;
      const words = parts.map(({ text, kind }) => (kind ? h("span", kind, exact(text)) : exact(text)));
      const number = h("span", { class: "line-number", "aria-hidden": "true" }, String(from + index + 1));
      rows.set(from + index + 1, h("div", "line", number, h("code", {}, words), h("span", "line-mark")));
    });
    const earlier = from > 0 && more(count(from, "earlier line"), () => drawFrom(Math.max(0, from - LINES_AT_ONCE)));
    fill(
      element,
      earlier,
      [...rows.values()],
      to < lines.length && more(count(lines.length - to, "more line"), () => drawFrom(to)),
    );
    element.scrollTop = 0;
    paint();
  }

  function paint() {
    for (const [line, row] of rows) {
      const mark = marks.get(line);
      if (row.dataset.mark === (mark ?? "")) continue;
      row.dataset.mark = mark ?? "";
      fill(/** @type {Element} */ (row.lastChild), mark && MARKS[mark]);
    }
  }

  /** @param {Map<number, Mark>} next By line, from 1. */
  function mark(next) {
    const [[before], [first]] = [marks.keys(), next.keys()];
    marks = next;
    paint();
    // It follows the run, unless someone is reading it.
    if (!first || first === before || first > lines.length || element.matches(":hover, :focus-within")) return;
    if (!rows.has(first)) drawFrom(Math.max(0, first - LINES_AT_ONCE / 2));
    requestAnimationFrame(() => {
      const top = rows.get(first)?.offsetTop ?? 0;
      const isInView = top >= element.scrollTop && top < element.scrollTop + element.clientHeight - 48;
      if (!isInView) element.scrollTop = top - element.clientHeight / 2;
    });
  }

  drawFrom(0);
  return { element, mark };
}

/**
 * @param {string} name
 * @param {string} source
 */
function tokenize(name, source) {
  const rules = /\.ya?ml$/i.test(name) ? YAML : /\.(mdx?|njk|html)$/i.test(name) ? TEMPLATE : SCRIPT;
  /** @type {Token[][]} */
  const lines = [[]];
  /** @type {(text: string, kind?: string) => void} */
  const add = (text, kind) =>
    text.split("\n").forEach((part, index) => {
      if (index > 0) lines.push([]);
      if (part) lines[lines.length - 1].push({ text: part, kind });
    });
  let copied = 0;
  for (const { 0: text, index, groups = {} } of source.length > COLOURED_CHARACTERS ? [] : source.matchAll(rules)) {
    add(source.slice(copied, index));
    add(
      text,
      Object.keys(groups).find((kind) => groups[kind]),
    );
    copied = index + text.length;
  }
  add(source.slice(copied));
  return lines;
}
