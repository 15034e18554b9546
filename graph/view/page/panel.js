// The panel beside the drawing: an overview, search results, or the details of an item.

const MOST_LINKS = 100;
const KEYS = [
  ["click", "select; open or close a box"],
  ["drag, wheel", "pan"],
  ["Ctrl+wheel, + −", "zoom"],
  ["↑ ↓", "follow an edge"],
  ["← →", "previous or next in the box"],
  ["Shift+arrows", "pan"],
  ["Enter", "open or close"],
  ["Esc", "select the box around"],
  ["/  0  t", "search, fit, theme"],
];

function html(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

class Panel {
  #element;
  #onPick;

  // `onPick` gets the vertex of a link that is clicked.
  constructor(element, onPick) {
    this.#element = element;
    this.#onPick = onPick;
  }

  showOverview(diagram, summary) {
    this.#start(diagram.name, summary || counted(diagram.vertices.length, "node"));
    const slowest = diagram.vertices.filter(({ seconds }) => seconds > 0).sort((a, b) => b.seconds - a.seconds);
    this.#links(`Slowest, of ${duration(diagram.root.seconds)}`, slowest.slice(0, 10),
                (vertex) => [vertex, joined(duration(vertex.seconds), vertex.op.slice(0, 40))]);
    const lacking = new Map(diagram.vertices.filter((vertex) => vertex.lacking).map((vertex) => [vertex.op, vertex]));
    this.#links("Ops that Sluice lacks", [...lacking.values()], (vertex) => [vertex, vertex.op]);
    this.#facts("Keys", KEYS);
  }

  showMatches(vertices) {
    this.#start(`${vertices.length.toLocaleString("en")} found`, "");
    this.#links("Matches", vertices, (vertex) => [vertex, vertex.op]);
  }

  // `other` is the diagram that the item's related vertices are in.
  showItem(item, diagram, other) {
    const share = ((100 * item.seconds) / diagram.root.seconds).toFixed(1);
    const time = ["time", item.seconds > 0 && `${duration(item.seconds)} (${share}%)`];
    if (item.isBox) {
      this.#start(item.label, item.caption.lines[1].text);
      this.#facts("Run", [time].filter(([, value]) => value));
      const ops = new Map();
      for (const { op } of item.vertices()) ops.set(op, (ops.get(op) ?? 0) + 1);
      this.#facts("Commonest ops", [...ops].sort((a, b) => b[1] - a[1]).slice(0, 10));
    } else {
      this.#start(item.name, item.op);
      this.#facts("Run", [["device", item.device], ["fate", item.fate], time].filter(([, value]) => value));
      this.#facts("Outputs", item.outputs.map((type, i) => [i, type || "unknown"]));
      this.#facts("Attributes", item.facts);
      this.#links(other?.name === "Plan" ? "Steps" : "Nodes", item.related,
                  (id) => [other.vertices[id], other.vertices[id].op.slice(0, 60)]);
    }
    const { entering, leaving } = diagram.edgesAt(item);
    const carries = ({ kind, type, output }) =>
      kind === "control" ? "control edge" : joined(output > 0 && `output ${output}`, type);
    this.#links("Depends on", entering, (edge) => [edge.from, carries(edge)]);
    this.#links("Feeds", leaving, (edge) => [edge.to, carries(edge)]);
  }

  #start(heading, text) {
    this.#element.replaceChildren(html("h2", heading), html("p", text));
    this.#element.scrollTop = 0;
  }

  #facts(heading, facts) {
    if (facts.length === 0) return;
    const rows = facts.slice(0, MOST_LINKS).flatMap(([name, value]) => [html("dt", name), html("dd", value)]);
    this.#element.append(html("h3", heading), html("dl", ...rows));
    this.#mentionRest(facts);
  }

  // `describe` gives an entry's vertex and a remark.
  #links(heading, entries, describe) {
    if (entries.length === 0) return;
    const section = html("section", html("h3", heading));
    for (const [vertex, remark] of entries.slice(0, MOST_LINKS).map(describe)) {
      const link = html("button", html("span", vertex.name), html("small", remark));
      link.className = "link";
      link.addEventListener("click", () => this.#onPick(vertex));
      section.append(link);
    }
    this.#element.append(section);
    this.#mentionRest(entries);
  }

  #mentionRest({ length }) {
    if (length > MOST_LINKS) this.#element.append(html("p", `and ${length - MOST_LINKS} more`));
  }
}
