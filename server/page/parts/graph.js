// A workflow's graph as a drawing, and the same in words.

import { h, newId, svg } from "../lib/dom.js";
import { layout } from "../lib/layout.js";
import { plain, prose } from "./text.js";

/** @import { Graph } from "../lib/types.js" */
/** @import { Spot } from "../lib/layout.js" */

const [LINE_HEIGHT, LINE_CHARACTERS, MOST_LINES] = [17, 26, 4];
const [MARGIN, LOOP] = [8, 26];

/** A drawing of more would be too large to follow. */
const MOST_EDGES = 300;

const pen = /** @type {CanvasRenderingContext2D} */ (h("canvas").getContext("2d"));

/** @param {Graph} graph */
export function graphView(graph) {
  const isDrawn = graph.edges.length <= MOST_EDGES && graph.nodes.length <= MOST_EDGES;
  const frame =
    isDrawn && h("div", { class: "graph", tabindex: 0, role: "group", "aria-label": "Graph" }, drawing(graph));
  if (frame) requestAnimationFrame(() => (frame.scrollLeft = (frame.scrollWidth - frame.clientWidth) / 2));
  const asks = graph.nodes.filter(({ shape }) => shape === "question").map(({ label }) => label);
  const key = asks.length > 0 && h("p", "hint", prose(`These steps ask a person: ${asks.join(", ")}.`));
  const ways = graph.edges.map(({ from, to, label }) =>
    h(
      "li",
      {},
      prose(graph.nodes[from].label),
      " → ",
      prose(graph.nodes[to].label),
      label && h("span", "muted", " · ", prose(label)),
    ),
  );
  const list = h("details", { open: !isDrawn }, h("summary", {}, "The steps as a list"), h("ul", "ways", ways));
  return h("div", "stack tight", frame, key, list);
}

/** @param {Graph} graph */
function drawing({ nodes, edges }) {
  pen.font = `500 13px ${getComputedStyle(document.body).fontFamily}`;
  const boxes = nodes.map(({ label, shape }) =>
    measure(label, shape === "decision" ? 22 : 16, shape === "terminal" ? 6 : 11),
  );
  const loops = nodes.map((_, node) => {
    const own = edges.filter((edge) => edge.from === node && edge.to === node);
    return own.length > 0 && measure(own.flatMap((edge) => edge.label ?? []).join(", or "), 4, 2);
  });
  const sizes = boxes.map((box, node) => {
    const loop = loops[node];
    return loop ? { width: box.width + 2 * (LOOP + loop.width), height: Math.max(box.height, loop.height) } : box;
  });
  const links = edges
    .filter((edge) => edge.from !== edge.to)
    .map((edge) => ({ ...edge, label: measure(edge.label ?? "", 6, 2) }));
  const placed = layout(sizes, links);

  const arrow = newId();
  const line = (/** @type {string} */ d) => svg("path", { class: "edge", d, "marker-end": `url(#${arrow})` });
  const ports = portsOf(
    placed.routes.map((route) => route.spots),
    (spot) => boxes[placed.nodes.indexOf(spot)],
  );
  const [width, height] = [Math.ceil(placed.width + 2 * MARGIN), Math.ceil(placed.height + 2 * MARGIN)];
  const head = { id: arrow, viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  return svg(
    "svg",
    {
      width,
      height,
      viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}`,
      role: "img",
      "aria-label": "The steps, which are also listed below",
    },
    svg("marker", head, svg("path", { d: "M0 0L8 4L0 8z" })),
    placed.routes.map(({ spots }, index) => line(curve(spots, ports[index]))),
    placed.routes.map(
      ({ label }, index) => links[index].label.text !== "" && labelled("way", links[index].label, label, 4),
    ),
    placed.nodes.flatMap(({ x, y }, node) => {
      const [loop, right] = [loops[node], x + boxes[node].width / 2];
      const { shape } = nodes[node];
      return [
        loop && line(`M${right} ${y - 8}c${LOOP} -12 ${LOOP} 28 0 16`),
        loop && loop.text !== "" && labelled("way", loop, { x: right + LOOP + loop.width / 2, y }, 4),
        labelled(`node ${shape}`, boxes[node], { x, y }, shape === "terminal" ? 15 : 8),
      ];
    }),
  );
}

/** @typedef {{ text: string, lines: string[], width: number, height: number }} Box */

/**
 * @param {string} label
 * @param {number} padX
 * @param {number} padY
 * @returns {Box}
 */
function measure(label, padX, padY) {
  const text = plain(label);
  const wrapped = text.match(new RegExp(`\\S.{0,${LINE_CHARACTERS - 1}}(?!\\S)|\\S{${LINE_CHARACTERS}}`, "gu")) ?? [];
  const lines = wrapped.slice(0, MOST_LINES).map((line) => line.trim());
  if (lines.length === 0) return { text, lines, width: 0, height: 0 };
  if (wrapped.length > MOST_LINES) lines[MOST_LINES - 1] += "…";
  const width = Math.max(...lines.map((line) => pen.measureText(line).width));
  return { text, lines, width: width + 2 * padX, height: lines.length * LINE_HEIGHT + 2 * padY };
}

/**
 * @param {string} kind
 * @param {Box} box
 * @param {{ x: number, y: number }} middle
 * @param {number} radius
 */
function labelled(kind, { text, lines, width, height }, { x, y }, radius) {
  const [w, half] = [width / 2, height / 2];
  const outline = kind.endsWith("decision")
    ? svg("path", { d: `M${-w} 0l12 ${-half}H${w - 12}L${w} 0l-12 ${half}H${12 - w}z` })
    : svg("rect", { x: -w, y: -half, width, height, rx: radius });
  const rows = lines.map((line, row) => svg("text", { y: (row - (lines.length - 1) / 2) * LINE_HEIGHT }, line));
  return svg("g", { class: kind, transform: `translate(${x} ${y})` }, svg("title", {}, text), outline, rows);
}

/** @typedef {{ x: number, y: number }} Point */

/**
 * Where each route leaves and arrives. Those on one side of a node are spread along it.
 * @param {Spot[][]} routes
 * @param {(node: Spot) => Box} boxOf
 * @returns {Point[][]}
 */
function portsOf(routes, boxOf) {
  /** @type {(node: Spot, next: Spot) => Point} */
  const port = (node, next) => {
    const { width, height } = boxOf(node);
    const isBelow = next.y > node.y;
    const side = (isBelow ? node.below : node.above).toSorted((a, b) => a.x - b.x);
    const spacing = Math.min(18, Math.max(0, width - 28) / side.length);
    return {
      x: node.x + (side.indexOf(next) - (side.length - 1) / 2) * spacing,
      y: node.y + (isBelow ? height : -height) / 2,
    };
  };
  return routes.map((spots) => [port(spots[0], spots[1]), port(spots[spots.length - 1], spots[spots.length - 2])]);
}

/**
 * @param {Spot[]} spots
 * @param {Point[]} ports
 */
function curve(spots, [start, end]) {
  const sign = Math.sign(end.y - start.y);
  let [path, at] = [`M${start.x} ${start.y}`, start];
  /** @param {Point} to */
  const bend = (to) => (path += `C${at.x} ${(at.y + to.y) / 2} ${to.x} ${(at.y + to.y) / 2} ${to.x} ${to.y}`);
  for (const { x, y, height, layer } of spots.slice(1, -1).filter((spot) => spot.height > 0)) {
    // It passes nodes in a straight line. Among labels it may bend, since they are drawn over it.
    const straight = layer % 2 === 0 ? (sign * height) / 2 : 0;
    bend({ x, y: y - straight });
    at = { x, y: y + straight };
    path += `V${at.y}`;
  }
  bend({ x: end.x, y: end.y - sign * 6 });
  return `${path}V${end.y}`;
}
