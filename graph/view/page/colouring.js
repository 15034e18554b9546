// The ways to colour a diagram. Each gives an item's colour and how strongly it is filled, and a
// legend.

const NEUTRAL = "#8a94a3";
const HOT = "#f0502d";
const TINT = 0.16;
const DEVICE_COLOURS = ["#3b76d9", "#2f9e6e", "#dd7445", "#9273d1", "#c95a9e", "#1ea3b5", "#c9952b"];
const FATE_COLOURS = { pruned: NEUTRAL, free: "#2f9e6e", dropped: "#c9952b", folded: "#9273d1",
                       fused: "#dd7445", alone: "#3b76d9" };

// Colours by the text in `property`. A box takes the colour that all its vertices share, if any.
function byCategory(diagram, property, colourOf) {
  const legend = new Map();
  const shared = new Map();
  for (const vertex of diagram.vertices) {
    const category = vertex[property];
    if (!legend.has(category)) legend.set(category, colourOf(vertex, legend.size));
    for (let box = vertex.parent; box && vertex.hostId < 0; box = box.parent) {
      shared.set(box, !shared.has(box) || shared.get(box) === category ? category : null);
    }
  }
  return {
    paint: (item) => [legend.get(item.isBox ? shared.get(item) : item[property]) ?? NEUTRAL, TINT],
    legend: [...legend].map(([category, colour]) => [category || "none", colour]),
  };
}

// An item is as hot as its share of the slowest of its neighbours, and of the whole run.
function byTime(diagram) {
  const slowestIn = new Map(diagram.boxes.map(
    (box) => [box, box.children.reduce((most, { seconds }) => Math.max(most, seconds), 0)]));
  const paint = (item) => {
    if (item.seconds === 0) return [NEUTRAL, 0];
    const slowest = slowestIn.get(item.parent);
    const heat = (item.seconds / slowest) * (slowest / diagram.root.seconds) ** 0.15;
    return [HOT, 0.04 + 0.6 * heat];
  };
  return { paint, legend: [["takes no time", NEUTRAL], ["deeper is slower", HOT]] };
}

const COLOURINGS = {
  op: (diagram) => byCategory(diagram, "kind", (vertex) => vertex.colour),
  device: (diagram) => byCategory(diagram, "device",
    ({ device }, i) => (device ? DEVICE_COLOURS[i % DEVICE_COLOURS.length] : NEUTRAL)),
  time: byTime,
  fate: (diagram) => byCategory(diagram, "fate", ({ fate }) => FATE_COLOURS[fate] ?? NEUTRAL),
};
