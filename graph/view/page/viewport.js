// Pans and zooms a group within an <svg>, by mouse, wheel and touch.

class Viewport {
  #canvas;
  #group;
  #x = 0;
  #y = 0;
  #scale = 1;

  // `onClick` gets the element under a press that was not a drag.
  constructor(canvas, group, onClick) {
    this.#canvas = canvas;
    this.#group = group;
    const pointers = new Map();
    let pressed;
    let travel;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      pressed = event.target;
      travel = pointers.size === 0 ? 0 : Infinity;
      pointers.set(event.pointerId, event);
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      pointers.set(event.pointerId, event);
      const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
      travel += distance(event, before);
      const other = [...pointers.values()].find((pointer) => pointer !== event);
      if (other) this.zoom(distance(event, other) / distance(before, other), other);
      else this.pan(event.clientX - before.clientX, event.clientY - before.clientY);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (pointers.delete(event.pointerId) && travel < 5) onClick(pressed);
    });
    canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
      // A pinch on a touchpad arrives as a wheel with the control key.
      if (event.ctrlKey || event.metaKey) this.zoom(1.01 ** -Math.max(-25, Math.min(event.deltaY * unit, 25)), event);
      else this.pan(-event.deltaX * unit, -event.deltaY * unit);
    }, { passive: false });
  }

  // Moves by pixels of the screen.
  pan(dx, dy) {
    this.#x += dx;
    this.#y += dy;
    this.#group.setAttribute("transform", `translate(${this.#x} ${this.#y}) scale(${this.#scale})`);
  }

  // Zooms about a pointer, or else the middle.
  zoom(factor, pointer) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    const [x, y] = pointer ? [pointer.clientX - left, pointer.clientY - top] : [width / 2, height / 2];
    const change = Math.min(Math.max(this.#scale * (factor || 1), 0.01), 4) / this.#scale;
    this.#scale *= change;
    this.pan((this.#x - x) * (change - 1), (this.#y - y) * (change - 1));
  }

  // Shows all of `bounds`, or its top if that would take a scale below `smallest`.
  fit(bounds, smallest = 0.01) {
    const { width, height } = this.#canvas.getBoundingClientRect();
    this.#scale = Math.max(Math.min(width / bounds.width, (height - 30) / bounds.height, 1.25), smallest);
    this.#x = (width - bounds.width * this.#scale) / 2;
    this.#y = Math.max((height - 30 - bounds.height * this.#scale) / 2, 0);
    this.pan(0, 0);
  }

  // Keeps still on the screen what has moved from `before` to `after` in the drawing.
  follow(before, after) {
    this.pan((before.x + before.width / 2 - after.x - after.width / 2) * this.#scale,
             (before.y - after.y) * this.#scale);
  }

  // Brings `bounds` into sight, at a size that can be read.
  show(bounds) {
    if (this.#scale < 0.5) this.zoom(1 / this.#scale);
    const { width, height } = this.#canvas.getBoundingClientRect();
    const shift = (origin, start, length, room) => {
      const [from, size] = [origin + start * this.#scale, length * this.#scale];
      return from >= 0 && from + size <= room ? 0 : Math.max((room - size) / 2, 20) - from;
    };
    this.pan(shift(this.#x, bounds.x, bounds.width, width), shift(this.#y, bounds.y, bounds.height, height));
  }
}
