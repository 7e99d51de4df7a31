// Pan and zoom, by mouse, touch and keyboard.

const MARGIN = 10;
const LARGEST_FIT = 1.1;
const SMALLEST_FIT = 0.62;
const LEGIBLE = 0.85;
const DRAG_THRESHOLD = 4;

class Viewport {
  #pointers = new Map();
  #dragged = 0;
  #size = [1, 1];
  #view = { x: 0, y: 0, scale: 1 };

  constructor(frame, sheet) {
    Object.assign(this, { frame, sheet });
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("keydown", (event) => this.#key(event));
    frame.addEventListener("pointerdown", (event) => this.#press(event));
    frame.addEventListener("pointermove", (event) => this.#drag(event));
    for (const name of ["pointerup", "pointercancel"]) {
      addEventListener(name, (event) => this.#pointers.delete(event.pointerId));
    }
    frame.addEventListener("focusin", ({ target }) => {
      if (target !== frame && target.matches(":focus-visible")) this.reveal(target);
    });
  }

  get room() {
    const { width, height } = this.frame.getBoundingClientRect();
    return [width, height].map((length) => Math.max(1, length - 2 * MARGIN));
  }

  /** Show a new drawing whole, or if that is too small to read, the part around `anchor`. */
  open(size, anchor) {
    this.#size = size;
    this.fit();
    if (!anchor || this.#view.scale >= SMALLEST_FIT) return;
    const [x, y] = this.room.map((room, axis) => {
      const spare = room - size[axis] * LEGIBLE;
      const centred = room / 2 - anchor[axis] * LEGIBLE;
      return MARGIN + (spare > 0 ? spare / 2 : Math.min(0, Math.max(spare, centred)));
    });
    this.#move({ x, y, scale: LEGIBLE });
  }

  fit() {
    const { room } = this;
    const scale = Math.min(LARGEST_FIT, room[0] / this.#size[0], room[1] / this.#size[1]);
    const [x, y] = room.map((length, axis) => MARGIN + (length - this.#size[axis] * scale) / 2);
    this.#move({ x, y, scale });
  }

  pan(right, down) {
    this.#move({ ...this.#view, x: this.#view.x + right, y: this.#view.y + down });
  }

  zoom(factor, [x, y] = this.room.map((length) => MARGIN + length / 2)) {
    const view = this.#view;
    const scale = Math.min(4, Math.max(Math.min(0.05, view.scale), view.scale * factor));
    const grown = scale / view.scale;
    this.#move({ x: x - (x - view.x) * grown, y: y - (y - view.y) * grown, scale });
  }

  reveal(element) {
    const [box, frame] = [element, this.frame].map((each) => each.getBoundingClientRect());
    const shift = (low, high) =>
      box[low] < frame[low] || box[high] > frame[high]
        ? (frame[low] + frame[high] - box[low] - box[high]) / 2
        : 0;
    this.pan(shift("left", "right"), shift("top", "bottom"));
  }

  #move(view) {
    this.#view = view;
    this.sheet.setAttribute("transform", `translate(${view.x} ${view.y}) scale(${view.scale})`);
  }

  #within({ clientX, clientY }) {
    const { left, top } = this.frame.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    this.zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 500)), this.#within(event));
  }

  #key(event) {
    const act = {
      ArrowLeft: () => this.pan(60, 0),
      ArrowRight: () => this.pan(-60, 0),
      ArrowUp: () => this.pan(0, 60),
      ArrowDown: () => this.pan(0, -60),
      "+": () => this.zoom(1.25),
      "=": () => this.zoom(1.25),
      "-": () => this.zoom(0.8),
      0: () => this.fit(),
    }[event.key];
    if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  }

  #press(event) {
    if (event.button) return;
    this.#pointers.set(event.pointerId, this.#within(event));
    this.#dragged = 0;
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    const now = this.#within(event);
    const apart = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    const other = [...this.#pointers.values()].find((point) => point !== before);
    this.#pointers.set(event.pointerId, now);
    this.#dragged += apart(now, before);
    // Capturing the pointer keeps the end of a drag from being a click on an event.
    if (this.#dragged > DRAG_THRESHOLD) this.frame.setPointerCapture(event.pointerId);
    if (other) this.zoom(apart(now, other) / (apart(before, other) || 1), other);
    else this.pan(now[0] - before[0], now[1] - before[1]);
  }
}
