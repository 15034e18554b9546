// Draws a diagram that has been laid out. Text only ever reaches the page as text nodes.

const MOST_JUMPS = 40;
// In a box with more straight lanes than this, only those of the selection show.
const MOST_UNROUTED = 200;

function svg(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  if (text) element.textContent = text;
  return parent.appendChild(element);
}

// A curve that is vertical at each of its points.
function curve(points) {
  return points.map(({ x, y }, i) => {
    if (i === 0) return `M${x} ${y}`;
    const before = points[i - 1];
    const middle = (before.y + y) / 2;
    if (before.y === y && before.x === x) return "";
    return before.x === x ? `V${y}` : `C${before.x} ${middle} ${x} ${middle} ${x} ${y}`;
  }).join("");
}

class Scene {
  #root;
  #diagram;
  #shapes = new Map();
  #items = new WeakMap();
  #lanes = new Map();
  #jumps;

  constructor(root) {
    this.#root = root;
  }

  draw(diagram, paint) {
    this.#diagram = diagram;
    this.#shapes.clear();
    this.#lanes.clear();
    const drawing = document.createDocumentFragment();
    this.#drawContents(diagram.root, drawing, paint);
    this.#jumps = svg(drawing, "g", {});
    this.#root.replaceChildren(drawing);
  }

  // The item that a click on `element` is meant for.
  itemAt(element) {
    const item = this.#items.get(element.closest(".item"));
    return item?.open && element.matches(".face") ? undefined : item;
  }

  // Marks `selected`, which may be null, and its edges. Those that the layout leaves out appear now.
  highlight(selected) {
    const shown = selected && this.#diagram.shownAs(selected);
    for (const [item, shape] of this.#shapes) shape.classList.toggle("selected", item === shown);
    for (const [{ links }, path] of this.#lanes) {
      const isNear = shown && links.some(({ from, to }) => isWithin(from, shown) !== isWithin(to, shown));
      path.classList.toggle("near", Boolean(isNear));
    }
    this.#jumps.replaceChildren();
    if (!selected) return;
    const { entering, leaving } = this.#diagram.edgesAt(selected);
    const drawn = new Set();
    for (const edge of [...entering, ...leaving]) {
      if (edge.from.parent.aside === edge.to.parent.aside) continue;
      const [from, to] = [edge.from, edge.to].map((vertex) => this.#diagram.shownAs(vertex));
      if (drawn.size === MOST_JUMPS || drawn.size === drawn.add(`${from.id} ${to.id}`).size) continue;
      const [a, b] = [boundsOf(from), boundsOf(to)];
      const [x1, x2] = a.x < b.x ? [a.x + a.width, b.x] : [a.x, b.x + b.width];
      const [y1, y2, x] = [a.y + a.height / 2, b.y + b.height / 2, (x1 + x2) / 2];
      svg(this.#jumps, "path",
          { class: `lane near jump arrives ${edge.kind}`, d: `M${x1} ${y1}C${x} ${y1} ${x} ${y2} ${x2} ${y2}` });
    }
  }

  #drawContents(box, parent, paint) {
    const isCrowded = box.lanes.filter(({ isRouted }) => !isRouted).length > MOST_UNROUTED;
    for (const lane of box.lanes) {
      const path = svg(parent, "path", { class: "lane", d: curve(lane.points) });
      path.classList.toggle("arrives", lane.to?.open === false);
      path.classList.toggle("control", lane.links.every(({ tensors }) => tensors.size === 0));
      path.classList.toggle("unrouted", !lane.isRouted);
      path.classList.toggle("crowded", isCrowded);
      this.#lanes.set(lane, path);
      if (lane.labelAt) {
        svg(parent, "text", { class: "detail", x: lane.labelAt.x + 5, y: lane.labelAt.y + 3 }, lane.label);
      }
    }
    for (const item of box.children) {
      const group = svg(parent, "g", { transform: `translate(${item.x} ${item.y})` });
      this.#drawShape(item, group, paint);
      if (item.open) this.#drawContents(item, group, paint);
    }
  }

  #drawShape(item, parent, paint) {
    const { width, height, caption } = item;
    const [colour, tint] = paint(item);
    const shape = svg(parent, "g", { class: item.isBox ? `item box ${item.kind}` : "item vertex" });
    shape.classList.toggle("open", item.open);
    shape.classList.toggle("lacking", item.lacking === true);
    shape.style.setProperty("--colour", colour);
    shape.style.setProperty("--tint", `${Math.round(tint * 100)}%`);
    this.#shapes.set(item, shape);
    this.#items.set(shape, item);
    svg(shape, "title", {}, item.name ?? item.label);

    const rx = item.isBox ? 9 : 4;
    if (item.isBox && !item.open) svg(shape, "rect", { x: 3, y: -3, width, height, rx });
    svg(shape, "rect", { class: "face", width, height, rx });
    if (item.open) svg(shape, "rect", { class: "handle", width, height: HEADER, rx });
    if (item.isBox) svg(shape, "text", { class: "sign", x: width - 18, y: 17 }, item.open ? "−" : "+");
    let y = 3;
    const write = ({ text, style }) => svg(shape, "text", { class: style, x: 10, y: (y += LINE_HEIGHT) }, text);
    (item.open ? caption.lines.slice(0, 1) : caption.lines).forEach(write);
    if (caption.notes.length === 0) return;
    y += 5;
    svg(shape, "line", { x2: width, y1: y + 1, y2: y + 1 });
    caption.notes.forEach(write);
  }
}
