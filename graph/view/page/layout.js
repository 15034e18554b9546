// Lays out what is open. dagre arranges the children of one box at a time, innermost first, so its
// work depends on the size of a box and not on that of the graph.
//
// A link stands for all the edges between two shown items. It passes through a lane in each box on
// its way: from a child or the box's top, to a child or its bottom. Links from one item share lanes.

const PADDING = 14;
const HEADER = 26;
const GAP = 16;
// dagre adds two hidden nodes for each rank that an edge crosses. Past this many crossings in a box,
// its longest lanes are drawn straight.
const MOST_CROSSINGS = 500;

function findLinks(diagram) {
  const closed = new Map();
  for (const box of diagram.boxes) closed.set(box, closed.get(box.parent) ?? (box.open ? null : box));
  const links = new Map();
  const ids = diagram.vertices.length + diagram.boxes.length;
  for (const edge of diagram.edges) {
    if (edge.kind === "passed" || edge.from.hostId >= 0 || edge.to.hostId >= 0) continue;
    if (edge.from.parent.aside !== edge.to.parent.aside) continue;
    const from = closed.get(edge.from.parent) ?? edge.from;
    const to = closed.get(edge.to.parent) ?? edge.to;
    if (from === to) continue;
    const key = from.id * ids + to.id;
    if (!links.has(key)) links.set(key, { from, to, tensors: new Map() });
    if (edge.kind === "data") links.get(key).tensors.set(edge.from.id + edge.output * ids, edge.type);
  }
  return links.values();
}

// The lanes in each open box.
function findLanes(diagram) {
  const lanes = new Map();
  const labelled = new Set();
  for (const link of findLinks(diagram)) {
    const pass = (box, from, to) => {
      if (!lanes.has(box)) lanes.set(box, new Map());
      const key = [link.from.id, from?.id, to?.id].join();
      if (!lanes.get(box).has(key)) {
        const { size } = link.tensors;
        const label = size > 1 ? counted(size, "tensor") : [...link.tensors.values()].join();
        const isLabelled = from === link.from && !labelled.has(`${from.id} ${label}`);
        if (isLabelled) labelled.add(`${from.id} ${label}`);
        lanes.get(box).set(key, { key, source: link.from, from, to, links: [], label: isLabelled ? label : "" });
      }
      lanes.get(box).get(key).links.push(link);
    };
    let { from, to } = link;
    while (from.parent !== to.parent) {
      if (from.parent.depth >= to.parent.depth) {
        pass(from.parent, from, null);
        from = from.parent;
      } else {
        pass(to.parent, null, to);
        to = to.parent;
      }
    }
    pass(from.parent, from, to);
  }
  return lanes;
}

// The lanes that are worth dagre's time, shortest first.
function affordable(items, lanes) {
  const ranks = new Map(items.map((item) => [item, 1]));
  const order = new Map(items.map((item, i) => [item, i]));
  const forward = lanes.filter(({ from, to }) => order.get(from) < order.get(to));
  for (const { from, to } of forward.sort((a, b) => order.get(a.to) - order.get(b.to))) {
    ranks.set(to, Math.max(ranks.get(to), ranks.get(from) + 1));
  }
  const last = Math.max(...ranks.values()) + 1;
  const span = ({ from, to }) => Math.abs((ranks.get(to) ?? last) - (ranks.get(from) ?? 0)) || 1;
  let crossings = 0;
  return [...lanes].sort((a, b) => span(a) - span(b))
    .filter((lane) => (crossings += span(lane)) <= MOST_CROSSINGS);
}

// Runs dagre, unless `box` has not changed since it last did.
function arrange(box, items, lanes) {
  const signature = JSON.stringify([items.map(({ id, width, height }) => [id, width, height]),
                                    lanes.map(({ key, label }) => [key, label])]);
  if (box.arranged?.signature === signature) return box.arranged.graph;
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ nodesep: GAP, edgesep: 12, ranksep: 28 });
  for (const { id, width, height } of items) graph.setNode(id, { width, height });
  for (const lane of affordable(items, lanes)) {
    if (!lane.from) graph.setNode("top", { width: 1, height: 1 });
    if (!lane.to) graph.setNode("bottom", { width: 1, height: 1 });
    const label = lane.label ? { width: textWidth(lane.label, "detail"), height: 10, labeloffset: 5 } : {};
    graph.setEdge(lane.from?.id ?? "top", lane.to?.id ?? "bottom", label, lane.key);
  }
  // Nothing may stand above the top or below the bottom.
  for (const { id } of items) {
    if (graph.hasNode("top") && graph.inEdges(id).length === 0) graph.setEdge("top", id, {});
    if (graph.hasNode("bottom") && graph.outEdges(id).length === 0) graph.setEdge(id, "bottom", {});
  }
  dagre.layout(graph);
  box.arranged = { signature, graph };
  return graph;
}

// Puts `items` in rows from (x, y), and returns the corner opposite.
function pack(items, x, y, widest) {
  const corner = { x, y };
  let at = { x, y };
  for (const item of items) {
    if (at.x > x && at.x + item.width > x + widest) at = { x, y: corner.y + GAP };
    Object.assign(item, at);
    at.x += item.width + GAP;
    corner.x = Math.max(corner.x, item.x + item.width);
    corner.y = Math.max(corner.y, item.y + item.height);
  }
  return corner;
}

// Sets the points of `lane` between its ends. It runs straight down through each rank of items, so
// that it never cuts across a tall one.
function route(lane, graph, origin, bands) {
  const edge = graph.edge(lane.from?.id ?? "top", lane.to?.id ?? "bottom", lane.key);
  const bends = edge?.points.slice(1, -1).map(({ x, y }) => ({ x: x + origin.x, y: y + origin.y })) ?? [];
  lane.labelAt = bends.find(({ y }) => y === edge.y + origin.y);
  // dagre aims at the middle of an open box, and the lane goes on from a port.
  if (edge && lane.to?.open) bends.at(-1).x = lane.to.x + lane.to.entries.get(lane.source);
  if (edge && lane.from?.open) bends[0].x = lane.from.x + lane.from.exits.get(lane.source);
  const middle = (item) => item.y + item.height / 2;
  const direction = lane.from && lane.to && middle(lane.to) < middle(lane.from) ? -1 : 1;
  const border = (y, side) => y + (side * direction * (bands.get(Math.round(y)) ?? 4)) / 2;
  const end = (item, ports, toward, side) => {
    const inset = Math.min(item.width / 2, 18);
    const free = Math.min(Math.max(toward?.x ?? item.x + item.width / 2, item.x + inset),
                          item.x + item.width - inset);
    const x = item.open ? item.x + item[ports].get(lane.source) : free;
    const y = middle(item) + (side * direction * item.height) / 2;
    return [{ x, y }, { x, y: edge ? border(middle(item), side) : y }];
  };
  lane.isRouted = edge !== undefined;
  lane.points = [
    ...(lane.from ? end(lane.from, "exits", bends[0], 1) : []),
    ...bends.flatMap(({ x, y }) => [{ x, y: border(y, -1) }, { x, y: border(y, 1) }]),
    ...(lane.to ? end(lane.to, "entries", bends.at(-1), -1).reverse() : []),
  ];
}

// Joins the lanes that cross the border of a box at `y`, and returns the x of each source's port.
function addPorts(lanes, y) {
  const isEntry = y === 0;
  const ports = new Map();
  for (const lane of [...lanes].sort((a, b) => b.isRouted - a.isRouted)) {
    if (!ports.has(lane.source)) ports.set(lane.source, lane.points.at(isEntry ? 0 : -1).x);
    const x = ports.get(lane.source);
    if (isEntry) lane.points.unshift({ x, y: 0 }, { x, y: HEADER - 6 });
    else lane.points.push({ x, y });
  }
  return ports;
}

// Sets the size of `item` and, if it is open, the places of its children within it, and its lanes.
function layOutItem(item, allLanes, noun) {
  const caption = captionOf(item, noun);
  if (!item.open) {
    Object.assign(item, { width: caption.width, height: caption.height });
    return;
  }
  for (const child of item.children) layOutItem(child, allLanes, noun);
  const lanes = [...(allLanes.get(item)?.values() ?? [])];
  const linked = new Set(lanes.flatMap(({ from, to }) => [from, to]));
  const items = item.children.filter((child) => linked.has(child));
  const graph = items.length > 0 ? arrange(item, items, lanes) : null;
  const { width, height } = graph?.graph() ?? { width: 0, height: 0 };

  // The ranks of the top and the bottom lie within the box's margins.
  const origin = { x: PADDING, y: graph?.hasNode("top") ? HEADER - 16 : HEADER + 4 };
  const bands = new Map();
  for (const child of items) {
    const { x, y } = graph.node(child.id);
    child.x = origin.x + x - child.width / 2;
    child.y = origin.y + y - child.height / 2;
    const rank = Math.round(origin.y + y);
    bands.set(rank, Math.max(bands.get(rank) ?? 0, child.height));
  }
  for (const lane of lanes) route(lane, graph, origin, bands);

  // What has no edges here goes in columns at the right.
  const loose = item.children.filter((child) => !linked.has(child));
  const area = loose.reduce((sum, child) => sum + (child.width + GAP) * (child.height + GAP), 0);
  const left = PADDING + (graph ? width + 3 * GAP : 0);
  const corner = pack(loose, left, HEADER + 4, Math.sqrt(area));
  const bottom = origin.y + height - (graph?.hasNode("bottom") ? PADDING + 8 : 0);
  item.width = Math.max((loose.length > 0 ? corner.x : PADDING + width) + PADDING, caption.lines[0].width + 40);
  item.height = Math.max(bottom, corner.y) + PADDING;
  item.lanes = lanes;
  item.entries = addPorts(lanes.filter(({ from }) => !from), 0);
  item.exits = addPorts(lanes.filter(({ to }) => !to), item.height);
}

function layOut(diagram) {
  layOutItem(diagram.root, findLanes(diagram), diagram.name === "Plan" ? "step" : "node");
  Object.assign(diagram.root, { x: 0, y: 0 });
}

// The rectangle of a shown item in the whole drawing.
function boundsOf(item) {
  const bounds = { x: 0, y: 0, width: item.width, height: item.height };
  for (; item; item = item.parent) {
    bounds.x += item.x;
    bounds.y += item.y;
  }
  return bounds;
}
