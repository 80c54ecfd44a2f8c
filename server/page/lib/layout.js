// Lays a directed graph out in layers from top to bottom.
//
// Nodes take the even layers. Each edge gets a spot in every layer that it crosses, and one of those is as large as
// its label, so that labels and edges never lie on a node or on each other's spots.

/** @typedef {{ width: number, height: number }} Size */
/** @typedef {Size & { x: number, y: number, layer: number, above: Spot[], below: Spot[] }} Spot By its middle. */
/** @typedef {{ from: number, to: number, label: Size }} Link Never from a node to itself. */

const [GAP_X, GAP_Y, SWEEPS] = [28, 22, 8];

/**
 * @param {Size[]} sizes Of the nodes. The first is the start and the second the end.
 * @param {Link[]} links
 * @returns {Size & { nodes: Spot[], routes: { spots: Spot[], label: Spot }[] }} A route runs from `from` to `to`.
 */
export function layout(sizes, links) {
  const ranks = rank(sizes.length, links);
  /** @type {Spot[][]} */
  const layers = Array.from({ length: 2 * Math.max(...ranks) + 1 }, () => []);
  /** @type {(size: Size, layer: number) => Spot} */
  const place = ({ width, height }, layer) => {
    const spot = { width, height, layer, x: layers[layer].length, y: 0, above: [], below: [] };
    layers[layer].push(spot);
    return spot;
  };
  const nodes = sizes.map((size, node) => place(size, 2 * ranks[node]));
  const routes = links.map(({ from, to, label }) => {
    const spots = [nodes[from]];
    const step = Math.sign(nodes[to].layer - nodes[from].layer);
    for (let layer = nodes[from].layer + step; layer !== nodes[to].layer; layer += step) {
      spots.push(place(spots.length === 1 ? label : { width: 0, height: 0 }, layer));
    }
    spots.push(nodes[to]);
    spots.slice(1).forEach((spot, index) => {
      const [upper, lower] = step > 0 ? [spots[index], spot] : [spot, spots[index]];
      upper.below.push(lower);
      lower.above.push(upper);
    });
    return { spots, label: spots[1] };
  });

  for (let sweep = 0; sweep <= 2 * SWEEPS; sweep++) {
    const isDown = sweep % 2 === 0;
    for (const layer of isDown ? layers : layers.toReversed()) arrange(layer, isDown ? "above" : "below");
  }

  const all = layers.flat();
  const left = all.reduce((least, spot) => Math.min(least, spot.x - spot.width / 2), Infinity);
  let [width, top] = [0, 0];
  for (const layer of layers) {
    const height = Math.max(0, ...layer.map((spot) => spot.height));
    for (const spot of layer) {
      [spot.x, spot.y] = [spot.x - left, top + height / 2];
      // An edge runs straight for the whole height of a layer that it only crosses.
      if (spot.height === 0) spot.height = height;
      width = Math.max(width, spot.x + spot.width / 2);
    }
    top += height + GAP_Y;
  }
  return { nodes, routes, width, height: top - GAP_Y };
}

/**
 * Each node's longest way from the start, not counting the edges that close a cycle.
 * @param {number} count
 * @param {Link[]} links
 */
function rank(count, links) {
  const nodes = Array.from({ length: count }, (_, node) => node);
  const targets = nodes.map((node) => links.filter((link) => link.from === node).map((link) => link.to));
  /** @type {number[]} */
  const order = [];
  const seen = new Set([1]);
  /** @param {number} node */
  const visit = (node) => {
    if (seen.has(node)) return;
    seen.add(node);
    targets[node].forEach(visit);
    order.unshift(node);
  };
  nodes.forEach(visit);
  order.push(1);

  const ranks = nodes.map(() => 0);
  order.forEach((node, at) => {
    const later = targets[node].filter((target) => order.indexOf(target) > at);
    for (const target of later) ranks[target] = Math.max(ranks[target], ranks[node] + 1);
  });
  ranks[1] = Math.max(...ranks.filter((_, node) => node !== 1)) + 1;
  return ranks;
}

/**
 * Orders a layer by where its neighbours are, and puts each spot as near to them as the others allow.
 * @param {Spot[]} layer
 * @param {"above" | "below"} side
 */
function arrange(layer, side) {
  for (const spot of layer) {
    if (spot[side].length > 0) spot.x = spot[side].reduce((sum, other) => sum + other.x, 0) / spot[side].length;
  }
  layer.sort((a, b) => a.x - b.x);

  // Spots that would overlap form a block, which sits at the mean of where its members want its left edge.
  /** @type {{ spots: Spot[], width: number, left: number }[]} */
  const blocks = [];
  for (const spot of layer) {
    let block = { spots: [spot], width: spot.width + GAP_X, left: spot.x - spot.width / 2 };
    for (let last = blocks.at(-1); last && last.left + last.width > block.left; last = blocks.at(-1)) {
      const spots = [...last.spots, ...block.spots];
      const left = (last.left * last.spots.length + (block.left - last.width) * block.spots.length) / spots.length;
      block = { spots, width: last.width + block.width, left };
      blocks.pop();
    }
    blocks.push(block);
  }
  for (let { spots, left } of blocks) {
    for (const spot of spots) {
      spot.x = left + spot.width / 2;
      left += spot.width + GAP_X;
    }
  }
}
