// Line icons on a grid of 24.

import { svg } from "../lib/dom.js";

const RING = "M3 12a9 9 0 1 0 18 0a9 9 0 1 0-18 0";

const PATHS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  runs: "M4 6h9M8 12h12M6 18h8",
  workflow: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
  plus: "M12 5v14M5 12h14",
  check: "M5 12.5l4.5 4.5L19 7.5",
  cross: "M6 6l12 12M18 6L6 18",
  back: "M14 6l-6 6 6 6",
  next: "M10 6l6 6-6 6",
  first: "M17 6l-6 6 6 6M7 6v12",
  last: "M7 6l6 6-6 6M17 6v12",
  shield: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9c-4.5-1.5-8-4.5-8-9V6zM9 12l2.2 2.2L15.2 10",
  question: "M4 5h16v11h-9l-4 4v-4H4z",
  warning: "M12 4l9.5 16h-19zM12 10v4.5M12 17.3v.2",
  info: `${RING}M12 11v5.5M12 7.7v.2`,
  clock: `${RING}M12 7v5l3.5 2`,
  signal: "M13 3L5 13.5h6L10.5 21L19 10h-6z",
  search: "M4 10.5a6.5 6.5 0 1 0 13 0a6.5 6.5 0 1 0-13 0M15.5 15.5L20 20",
  person: "M8 8a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4.5 20c1-3.5 4-5 7.5-5s6.5 1.5 7.5 5",
};

/** @typedef {keyof typeof PATHS} Icon */

/** @param {Icon} name */
export const icon = (name) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
