// Lays out a directed graph in layers. It knows nothing of queues, or of the page.

/** @typedef {{from: string, to: string}} Link */

/**
 * A place in a layer. It holds a node, or lets an edge pass between the nodes.
 * @typedef {object} Cell
 * @property {string} [id] of its node
 * @property {number} layer
 * @property {Cell[]} before the cells of the previous layer that lead to it
 * @property {Cell[]} after
 * @property {Cell} [beside] the cell of its own layer that it is put next to
 */

/**
 * @template {Link} E
 * @typedef {{edge: E, cells: Cell[], backward: boolean}} Route the cells of an edge, from its start to its end
 */

/**
 * @template {Link} E
 * @typedef {{layers: Cell[][], routes: Route<E>[]}} Arrangement
 */

/**
 * Splits a graph into the parts that no edge joins, and arranges each.
 * @template {Link} E
 * @param {string[]} ids in the order in which they are tried as the start of a flow
 * @param {E[]} edges
 * @returns {Arrangement<E>[]}
 */
export function arrange(ids, edges) {
  const [outgoing, incoming] = [Map.groupBy(edges, (e) => e.from), Map.groupBy(edges, (e) => e.to)];
  /** @type {Map<string, string>} */
  const partOf = new Map();
  for (const first of ids) {
    if (partOf.has(first)) continue;
    const members = new Set([first]); // grows while it is walked
    for (const id of members) {
      partOf.set(id, first);
      for (const e of [...(outgoing.get(id) ?? []), ...(incoming.get(id) ?? [])]) members.add(e.from).add(e.to);
    }
  }
  return [...Map.groupBy(ids, (id) => partOf.get(id)).values()].map((members) =>
    arrangePart([...members.filter((id) => !incoming.has(id)), ...members], outgoing));
}

/**
 * Walks a graph depth first. An edge is backward if it closes a cycle.
 * @template {Link} E
 * @param {string[]} starts
 * @param {Map<string, E[]>} outgoing
 */
function walk(starts, outgoing) {
  /** @type {[visited: Set<string>, finished: Set<string>, backward: Set<E>]} */
  const [visited, finished, backward] = [new Set(), new Set(), new Set()];
  /** @param {string} id */
  const visit = (id) => {
    if (visited.has(id)) return;
    visited.add(id);
    for (const e of outgoing.get(id) ?? []) {
      if (visited.has(e.to) && !finished.has(e.to)) backward.add(e);
      else visit(e.to);
    }
    finished.add(id);
  };
  starts.forEach(visit);
  return { visited: [...visited], sorted: [...finished].reverse(), backward };
}

/**
 * @template {Link} E
 * @param {string[]} starts
 * @param {Map<string, E[]>} outgoing
 * @returns {Arrangement<E>}
 */
function arrangePart(starts, outgoing) {
  const { visited, sorted, backward } = walk(starts, outgoing);
  /** @type {Map<string, Cell>} */
  const cells = new Map(visited.map((id) => [id, { id, layer: 0, before: [], after: [] }]));
  /** @param {string} id */
  const cellOf = (id) => /** @type {Cell} */ (cells.get(id));
  /** @param {string} id */
  const successors = (id) => (outgoing.get(id) ?? []).filter((e) => !backward.has(e)).map((e) => cellOf(e.to));

  // A node comes after all that lead to it, and a node that nothing leads to comes just before the first that it feeds.
  for (const id of sorted) for (const next of successors(id)) next.layer = Math.max(next.layer, cellOf(id).layer + 1);
  for (const id of sorted.filter((id) => cellOf(id).layer === 0 && successors(id).length > 0)) {
    cellOf(id).layer = Math.min(...successors(id).map((next) => next.layer)) - 1;
  }

  const routes = visited.flatMap((id) => outgoing.get(id) ?? []).map((edge) => routeOf(edge, cellOf(edge.from), cellOf(edge.to), backward.has(edge)));
  const all = new Set([...cells.values(), ...routes.flatMap((route) => route.cells)]);
  const layers = [...Map.groupBy(all, (cell) => cell.layer)].sort(([a], [b]) => a - b).map(([, layer]) => layer);
  layers.forEach((layer, i) => sortLayer(layer, layers[i - 1] ?? []));
  return { layers, routes };
}

/**
 * Gives an edge a cell in each layer that it passes. A backward edge also passes the layers of its own ends.
 * @template {Link} E
 * @param {E} edge
 * @param {Cell} from
 * @param {Cell} to
 * @param {boolean} backward
 * @returns {Route<E>}
 */
function routeOf(edge, from, to, backward) {
  const [first, last] = backward ? [to.layer, from.layer] : [from.layer + 1, to.layer - 1];
  /** @type {Cell[]} */
  const passing = Array.from({ length: last - first + 1 }, (_, i) => ({ layer: first + i, before: [], after: [] }));
  const chain = backward ? passing : [from, ...passing, to];
  chain.slice(1).forEach((cell, i) => {
    cell.before.push(chain[i]);
    chain[i].after.push(cell);
  });
  if (backward) passing[0].beside = to;
  return { edge, backward, cells: backward ? [from, ...passing.toReversed(), to] : chain };
}

/**
 * Orders a layer by where its edges come from, which keeps most of them from crossing.
 * @param {Cell[]} layer
 * @param {Cell[]} previous
 */
function sortLayer(layer, previous) {
  /** @param {Cell} cell @returns {number} */
  const rankOf = (cell) => {
    if (cell.beside) return rankOf(cell.beside) + 1e-6;
    if (cell.before.length === 0) return previous.length + layer.indexOf(cell);
    return cell.before.reduce((sum, c) => sum + previous.indexOf(c), 0) / cell.before.length;
  };
  const ranks = new Map(layer.map((cell) => [cell, rankOf(cell)]));
  layer.sort((a, b) => Number(ranks.get(a)) - Number(ranks.get(b)));
}

/**
 * Spreads each layer's cells across the flow, so that none overlap and a chain runs straight.
 * @param {Cell[][]} layers
 * @param {(cell: Cell) => [before: number, after: number]} roomOf how far a cell reaches on each side of its edges
 * @returns {(cell: Cell) => number} where its edges meet a cell
 */
export function spread(layers, roomOf) {
  /** @type {Map<Cell, number>} */
  const positions = new Map();
  /** @param {Cell} cell */
  const at = (cell) => positions.get(cell) ?? 0;
  /** @param {Cell[][]} order @param {(cell: Cell) => Cell[]} guidesOf */
  const align = (order, guidesOf) => {
    for (const layer of order) {
      let free = 0;
      for (const cell of layer) {
        const [[before, after], guides] = [roomOf(cell), guidesOf(cell).map(at)];
        positions.set(cell, Math.max(at(cell), free + before, guides.length > 0 ? Math.min(...guides) : 0));
        free = at(cell) + after;
      }
    }
  };
  align(layers, (cell) => cell.before);
  align(layers.toReversed(), (cell) => cell.after.filter((next) => next.before.every((other) => at(other) >= at(cell))));
  align(layers, (cell) => cell.before);
  return at;
}
