// Small pieces that every view uses.

import { Refusal } from "../lib/api.js";
import { fill, h, newId } from "../lib/dom.js";
import { fromNow, moment } from "../lib/words.js";
import { icon } from "./icons.js";
import { prose } from "./text.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Place, Problem, Status } from "../lib/types.js" */
/** @import { Icon } from "./icons.js" */

/** @type {Record<Status, string>} */
export const STATUSES = {
  running: "Running",
  waiting: "Waiting",
  paused: "Paused",
  completed: "Completed",
  failed: "Failed",
  cancelled: "Cancelled",
};

/** @param {Status} status */
export const statusBadge = (status) => h("span", `badge ${status}`, STATUSES[status]);

/**
 * @param {Child | Child[]} label
 * @param {(event: Event) => unknown} onclick
 * @param {string} [kind]
 */
export const button = (label, onclick, kind = "") =>
  h("button", { type: "button", class: `button ${kind}`, onclick }, label);

/**
 * @param {Child} title
 * @param {Child} [lead]
 * @param {...Child} actions
 */
export const pageHead = (title, lead, ...actions) =>
  h("header", "page-head", h("div", {}, h("h1", {}, title), lead && h("p", "muted", lead)), actions);

/**
 * @param {string} title
 * @param {...(Child | Child[])} content
 */
export const panel = (title, ...content) => h("section", "card stack", h("h2", "eyebrow", title), ...content);

/**
 * @param {Icon} picture
 * @param {string} title
 * @param {Child | Child[]} advice
 * @param {Child} [action]
 */
export const empty = (picture, title, advice, action) =>
  h("div", "empty", icon(picture), h("h2", {}, title), h("p", "muted", advice), action);

/**
 * @param {"info" | "success" | "warning" | "danger"} tone
 * @param {...(Child | Child[])} content
 */
export function notice(tone, ...content) {
  const picture = tone === "success" ? "check" : tone === "info" ? "info" : "warning";
  return h("div", `notice ${tone}`, icon(picture), h("div", {}, ...content));
}

/** @param {Place} place */
export const placeOf = ({ line, file }) => (line ? `line ${line}${file ? ` of ${file}` : ""}` : "");

/** @param {Problem[]} problems */
export const problemList = (problems) =>
  problems.length > 0 &&
  h(
    "ul",
    {},
    problems.map((problem) => h("li", {}, prose(problem.message + (problem.line ? ` (${placeOf(problem)})` : "")))),
  );

/** @param {unknown} error */
export function failure(error) {
  const problems = error instanceof Refusal ? error.problems : [];
  const message = error instanceof Error ? error.message : String(error);
  const isListed = problems.some((problem) => problem.message.toLowerCase() === message.toLowerCase());
  return notice("danger", !isListed && prose(message), problemList(problems));
}

/**
 * A time in words, which keeps itself current.
 * @param {string} timestamp
 */
export const when = (timestamp) => h("time", { datetime: timestamp, title: moment(timestamp) }, fromNow(timestamp));

setInterval(() => document.querySelectorAll("time").forEach((time) => fill(time, fromNow(time.dateTime))), 20_000);

/**
 * Says something to those who use a screen reader.
 * @param {string} text
 */
export function announce(text) {
  document.getElementById("announcer")?.replaceChildren(text);
}

/**
 * Links to the first and the next page of a list that is paged by a cursor.
 * @param {string | false | null} first
 * @param {string | false | null} next
 */
export function pageLinks(first, next) {
  const links = [
    first && h("a", { class: "button", href: first }, icon("first"), "Newest"),
    next && h("a", { class: "button push", href: next }, "Older", icon("next")),
  ];
  return links.some(Boolean) && h("nav", { class: "actions", "aria-label": "Pages" }, links);
}

/**
 * Opens a modal dialog, which goes away with the view.
 * @param {Child} title
 * @param {(close: () => void) => Child | Child[]} content
 */
export function openDialog(title, content) {
  const id = newId();
  const dialog = h("dialog", { "aria-labelledby": id });
  dialog.onclose = () => dialog.remove();
  const close = () => dialog.close();
  const cross = h(
    "button",
    { type: "button", class: "button quiet square", "aria-label": "Close", onclick: close },
    icon("cross"),
  );
  document
    .querySelector("main")
    ?.append(fill(dialog, h("div", "dialog-head", h("h2", { id }, title), cross), h("div", "stack", content(close))));
  dialog.showModal();
}

/**
 * @param {string} label
 * @param {{ name: string, panel: HTMLElement, extra?: Child }[]} choices
 * @param {string | null} first The name of the one to start with, in lower case.
 * @param {(name: string) => void} onSelect
 */
export function tabs(label, choices, first, onSelect) {
  const buttons = choices.map(({ name, panel, extra }, index) => {
    const tab = h("button", { type: "button", role: "tab", id: newId(), onclick: () => choose(index) }, name, extra);
    panel.id = newId();
    panel.role = "tabpanel";
    panel.setAttribute("aria-labelledby", tab.id);
    tab.setAttribute("aria-controls", panel.id);
    return tab;
  });
  /** @param {number} chosen */
  function select(chosen) {
    buttons.forEach((tab, index) => {
      [tab.ariaSelected, tab.tabIndex] = [String(index === chosen), index === chosen ? 0 : -1];
      choices[index].panel.hidden = index !== chosen;
    });
  }
  /** @param {number} chosen */
  function choose(chosen) {
    select(chosen);
    buttons[chosen].focus();
    onSelect(choices[chosen].name.toLowerCase());
  }
  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const at = buttons.findIndex((tab) => tab === event.target);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    choose((to + buttons.length) % buttons.length);
  }
  select(
    Math.max(
      0,
      choices.findIndex(({ name }) => name.toLowerCase() === first),
    ),
  );
  const list = h("div", { role: "tablist", "aria-label": label, onkeydown }, buttons);
  return h(
    "div",
    "card tabs",
    list,
    choices.map(({ panel }) => panel),
  );
}
