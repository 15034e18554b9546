// The diagrams that html.cc writes, and which of their boxes are open. An item is a vertex or a box.

// In the order of Input::Kind and Box::Kind in diagram.h.
const INPUT_KINDS = ["data", "control", "passed"];
const BOX_KINDS = ["scope", "series", "stretch", "aside", "call", "branch", "loop"];

class Vertex {
  isBox = false;
  open = false;

  constructor(diagram, id, row) {
    const [name, label, op, kind, colour, device, note, fate, box, host, lacking, seconds, outputs,
           inputs, facts, related] = row;
    const { strings } = diagram;
    this.diagram = diagram;
    this.id = id;
    this.name = strings[name];
    this.label = strings[label];
    this.op = strings[op];
    this.kind = strings[kind];
    this.colour = strings[colour];
    this.device = strings[device];
    this.note = strings[note];
    this.fate = strings[fate];
    this.parent = diagram.boxes[box];
    this.hostId = host;
    this.lacking = lacking === 1;
    this.seconds = seconds;
    this.rows = { outputs, inputs, facts };
    this.related = related;
  }

  // The vertex that it is drawn in: itself, unless it is a constant or a variable.
  get host() {
    return this.hostId < 0 ? this : this.diagram.vertices[this.hostId];
  }

  get outputs() {
    return this.rows.outputs.map((type) => this.diagram.strings[type]);
  }

  get facts() {
    const texts = this.rows.facts.map((text) => this.diagram.strings[text]);
    return texts.flatMap((text, i) => (i % 2 === 0 ? [[text, texts[i + 1]]] : []));
  }

  // The edges into it.
  get inputs() {
    const { inputs } = this.rows;
    const edges = [];
    for (let i = 0; i < inputs.length; i += 3) {
      const from = this.diagram.vertices[inputs[i]];
      const output = inputs[i + 1];
      const type = this.diagram.strings[from.rows.outputs[output]] ?? "";
      edges.push({ from, to: this, output, type, kind: INPUT_KINDS[inputs[i + 2]] });
    }
    return edges;
  }
}

class Box {
  isBox = true;
  open = false;
  children = [];
  count = 0;
  seconds = 0;

  constructor(id, label, kind, parent) {
    Object.assign(this, { id, label, kind, parent });
    this.depth = parent ? parent.depth + 1 : 0;
    this.aside = kind === "aside" ? this : parent?.aside;
  }

  *vertices() {
    for (const child of this.children) {
      if (child.isBox) yield* child.vertices();
      else yield child;
    }
  }
}

// Whether `item` is `outer`, or is inside it.
function isWithin(item, outer) {
  while (item && item !== outer) item = item.parent;
  return item === outer;
}

class Diagram {
  constructor(name, { boxes, vertices }, strings) {
    this.name = name;
    this.strings = strings;
    this.boxes = [];
    for (const [label, kind, parent] of boxes) {
      const id = vertices.length + this.boxes.length;
      this.boxes.push(new Box(id, strings[label], BOX_KINDS[kind], this.boxes[parent]));
    }
    this.root = this.boxes[0];
    this.root.open = true;
    this.vertices = vertices.map((row, id) => new Vertex(this, id, row));
    // Adding each box with its first vertex keeps the children in the graph's order.
    for (const vertex of this.vertices) {
      for (let box = vertex.parent; box; box = box.parent) {
        box.count += 1;
        box.seconds += vertex.seconds;
      }
      for (let item = vertex; vertex.hostId < 0 && item.parent; item = item.parent) {
        if (item.parent.children.push(item) > 1) break;
      }
    }
    this.edges = this.vertices.flatMap((vertex) => vertex.inputs);
  }

  // Opens `depth` levels, or with 0 as many boxes as stay readable.
  openAtFirst(depth) {
    const most = depth > 0 ? 2000 : 32;
    let shown = this.root.children.length;
    const queue = [...this.root.children];
    for (const box of queue) {
      if (!box.isBox) continue;
      const isAlone = box.parent.children.filter((item) => item.kind !== "aside").length === 1;
      const fits = shown + box.children.length <= most;
      box.open = depth > 0 ? box.depth < depth && fits
                           : box.kind !== "aside" && (isAlone || (fits && !["series", "stretch"].includes(box.kind)));
      if (!box.open) continue;
      shown += box.children.length;
      queue.push(...box.children);
    }
  }

  // Opens the boxes around `item`.
  reveal(item) {
    for (let box = item.parent; box; box = box.parent) box.open = true;
  }

  // What stands for `item` on the screen.
  shownAs(item) {
    let shown = item.isBox ? item : item.host;
    for (let box = shown.parent; box; box = box.parent) {
      if (!box.open) shown = box;
    }
    return shown;
  }

  // The edges that enter `item`, and those that leave it.
  edgesAt(item) {
    const crossing = this.edges.filter((edge) => isWithin(edge.from, item) !== isWithin(edge.to, item));
    return {
      entering: crossing.filter((edge) => isWithin(edge.to, item)),
      leaving: crossing.filter((edge) => isWithin(edge.from, item)),
    };
  }

  // The vertices whose name or op holds `text` in any case, with whole names first.
  search(text) {
    const wanted = text.toLowerCase();
    const found = this.vertices.filter(
      ({ name, label, op }) => [name, label, op].some((part) => part.toLowerCase().includes(wanted)));
    return found.sort((a, b) => (b.name === text) - (a.name === text));
  }
}
