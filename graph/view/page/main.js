// Joins the parts of the page, and handles the keyboard.

const byId = (id) => document.getElementById(id);

class Page {
  #data = JSON.parse(byId("data").textContent);
  #diagrams = this.#data.diagrams.map((rows, i) => new Diagram(["Graph", "Plan"][i], rows, this.#data.strings));
  #scene = new Scene(byId("scene"));
  #viewport = new Viewport(byId("canvas"), byId("scene"), (element) => this.#click(element));
  #panel = new Panel(byId("panel"), (vertex) => this.#goTo(vertex));
  #diagram;
  #colouring;
  #selected = null;

  constructor() {
    const { title, first, depth, focus } = this.#data;
    document.title = byId("title").textContent = title;
    this.#setTheme(matchMedia("(prefers-color-scheme: dark)").matches);
    const hasPlan = this.#diagrams.length > 1;
    for (const diagram of this.#diagrams) {
      diagram.openAtFirst(depth);
      if (!hasPlan) continue;
      const tab = byId("tabs").appendChild(html("button", diagram.name));
      tab.addEventListener("click", () => this.#show(diagram));
    }
    const colourings = hasPlan ? ["time", "op", "device", "fate"] : ["op", "device"];
    byId("colouring").append(...colourings.map((name) => html("option", name)));
    byId("colouring").addEventListener("change", () => this.#recolour());
    byId("fit").addEventListener("click", () => this.#fit());
    byId("theme").addEventListener("click", () => this.#toggleTheme());
    byId("search").addEventListener("input", () => this.#search());
    byId("search").addEventListener("keydown", (event) => this.#searchKey(event));
    document.addEventListener("keydown", (event) => this.#key(event));
    this.#show(this.#diagrams[first]);
    if (focus >= 0) this.#goTo(this.#diagram.vertices[focus]);
  }

  #setTheme(isDark) {
    document.documentElement.dataset.theme = isDark ? "dark" : "light";
  }

  #toggleTheme() {
    this.#setTheme(document.documentElement.dataset.theme !== "dark");
  }

  #fit(smallest) {
    this.#viewport.fit(boundsOf(this.#diagram.root), smallest);
  }

  #show(diagram) {
    this.#diagram = diagram;
    for (const tab of byId("tabs").children) tab.ariaPressed = String(tab.textContent === diagram.name);
    this.#selected = null;
    this.#recolour();
    this.#select(null);
    this.#fit(0.8);
  }

  #recolour() {
    this.#colouring = COLOURINGS[byId("colouring").value](this.#diagram);
    byId("legend").replaceChildren(...this.#colouring.legend.slice(0, 16).map(([name, colour]) => {
      const entry = html("li", name);
      entry.style.setProperty("--colour", colour);
      return entry;
    }));
    this.#redraw();
    this.#scene.highlight(this.#selected);
  }

  #redraw() {
    layOut(this.#diagram);
    this.#scene.draw(this.#diagram, this.#colouring.paint);
  }

  #select(item) {
    this.#selected = item;
    this.#scene.highlight(item);
    const other = this.#diagrams.find((diagram) => diagram !== this.#diagram);
    if (item) this.#panel.showItem(item, this.#diagram, other);
    else this.#panel.showOverview(this.#diagram, this.#data.summary);
  }

  #toggle(box) {
    const before = boundsOf(box);
    box.open = !box.open;
    this.#redraw();
    this.#viewport.follow(before, boundsOf(box));
    this.#select(box);
  }

  #click(element) {
    const item = this.#scene.itemAt(element) ?? null;
    if (item?.isBox) this.#toggle(item);
    else this.#select(item);
  }

  // Selects an item of either diagram, wherever it is hidden.
  #goTo(item) {
    if (!item.isBox && item.diagram !== this.#diagram) this.#show(item.diagram);
    this.#diagram.reveal(item);
    this.#redraw();
    this.#select(item);
    this.#viewport.show(boundsOf(this.#diagram.shownAs(item)));
    byId("canvas").focus();
  }

  #search() {
    const text = byId("search").value;
    if (text) this.#panel.showMatches(this.#diagram.search(text));
    else this.#select(this.#selected);
  }

  #searchKey(event) {
    const { value } = byId("search");
    const [best] = event.key === "Enter" && value ? this.#diagram.search(value) : [];
    if (best) this.#goTo(best);
    else if (event.key === "Escape") byId("canvas").focus();
    event.stopPropagation();
  }

  // Where an arrow key leads from the selection, if anywhere.
  #neighbour(key) {
    const diagram = this.#diagram;
    if (!this.#selected) return diagram.root.children.find(({ kind }) => kind !== "aside");
    const item = diagram.shownAs(this.#selected);
    if (key === "ArrowLeft" || key === "ArrowRight") {
      const { children } = item.parent;
      return children[children.indexOf(item) + (key === "ArrowLeft" ? -1 : 1)];
    }
    if (key === "ArrowDown" && item.open) return item.children[0];
    const { entering, leaving } = diagram.edgesAt(item);
    const ends = (key === "ArrowUp" ? entering : leaving)
      .filter(({ from, kind }) => kind !== "passed" && from.hostId < 0)
      .map(({ from, to }) => diagram.shownAs(key === "ArrowUp" ? from : to));
    return ends.find((end) => end !== item);
  }

  #key(event) {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("select")) return;
    if (key === "Enter" && target.matches("button")) return;
    const selected = this.#selected;
    const pan = { ArrowLeft: [80, 0], ArrowRight: [-80, 0], ArrowUp: [0, 80], ArrowDown: [0, -80] }[key];
    const arrow = () => {
      const next = event.shiftKey ? null : this.#neighbour(key);
      if (next) this.#goTo(next);
      else if (event.shiftKey) this.#viewport.pan(...pan);
    };
    const action = pan ? arrow : {
      "/": () => byId("search").select(),
      "+": () => this.#viewport.zoom(1.25),
      "=": () => this.#viewport.zoom(1.25),
      "-": () => this.#viewport.zoom(0.8),
      0: () => this.#fit(),
      t: () => this.#toggleTheme(),
      Enter: () => selected?.isBox && this.#toggle(selected),
      Escape: () => this.#select(selected?.parent.parent ? selected.parent : null),
    }[key];
    if (!action) return;
    event.preventDefault();
    action();
  }
}

new Page();
