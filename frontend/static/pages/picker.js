/** A zoomable micrograph on which two points are placed: the ends of a scale bar, or the corners of an area. */
import { fill, h, icon } from "../js/dom.js";
import { levelFor, tilesOf } from "../js/tiles.js";

const MAX_ZOOM = 8;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @typedef {[number, number]} Point In the file's pixels. */

export class Picker {
  /** @type {[Point, Point] | null} */ points = null;
  #zoom = 1;
  #level = null;

  /** @param {any} image The API's Image. @param {"bar" | "area"} shape @param {() => void} onChange */
  constructor(image, shape, onChange) {
    Object.assign(this, { image, shape, onChange });
    const names = shape === "bar" ? ["First end of the bar", "Second end of the bar"] : ["First corner", "Opposite corner"];
    this.handles = names.map((name, index) =>
      h("button", { type: "button", class: "handle", "aria-label": `${name}: arrow keys move it`, onkeydown: (event) => this.#nudge(event, index) }),
    );
    this.mark = h("div", { class: "mark" });
    this.tiles = h("div", { class: "tiles" });
    this.sheet = h("div", { class: `sheet ${shape}`, onpointerdown: (event) => this.#drag(event) }, this.tiles, this.mark, this.handles);
    this.stage = h("div", { class: "stage", tabindex: 0, role: "group", "aria-label": `${image.name}: Enter places the ${shape}` }, this.sheet);
    this.stage.addEventListener("keydown", (event) => event.key === "Enter" && event.target === this.stage && this.#place(event));
    this.stage.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    const button = (label, symbol, onclick) => h("button", { type: "button", class: "square", "aria-label": label, title: label, onclick }, icon(symbol));
    const tools = h(
      "div",
      { class: "row zoom" },
      button("Zoom out", "zoom-out", () => this.#zoomTo(this.#zoom / 2)),
      button("Zoom in", "zoom-in", () => this.#zoomTo(this.#zoom * 2)),
      button("Show the whole image", "maximize", () => this.#zoomTo(0)),
    );
    this.element = h("div", { class: "picker" }, this.stage, tools);
    this.set(null);
    // The stage has no size until its dialog is shown.
    new ResizeObserver(() => this.stage.offsetWidth && this.#zoomTo(0)).observe(this.element);
  }

  /** Between the two points, in the file's pixels. */
  get length() {
    const [[x0, y0], [x1, y1]] = this.points;
    return Math.hypot(x1 - x0, y1 - y0);
  }

  /** @param {[Point, Point] | null} points */
  set(points) {
    this.points = points;
    for (const element of [this.mark, ...this.handles]) element.hidden = !points;
    if (!points) return;
    const css = (length) => `${length * this.#zoom}px`;
    const [[x0, y0], [x1, y1]] = points;
    points.forEach(([x, y], index) => Object.assign(this.handles[index].style, { left: css(x), top: css(y) }));
    Object.assign(
      this.mark.style,
      this.shape === "bar"
        ? { left: css(x0), top: css(y0), width: css(this.length), rotate: `${Math.atan2(y1 - y0, x1 - x0)}rad` }
        : { left: css(Math.min(x0, x1)), top: css(Math.min(y0, y1)), width: css(Math.abs(x1 - x0)), height: css(Math.abs(y1 - y0)) },
    );
  }

  /** @param {number} index @param {Point} point */
  #move(index, [x, y]) {
    const other = this.points[1 - index];
    // Scale bars are level, and a hand's small slope would lengthen them.
    if (this.shape === "bar" && Math.abs(y - other[1]) < 0.1 * Math.abs(x - other[0])) y = other[1];
    const clamp = (value, most) => Math.max(0, Math.min(most, value));
    this.set(this.points.with(index, [clamp(x, this.image.width), clamp(y, this.image.height)]));
    this.onChange();
  }

  /** @returns {Point} */
  #pointAt(clientX, clientY) {
    const { left, top } = this.sheet.getBoundingClientRect();
    return [(clientX - left) / this.#zoom, (clientY - top) / this.#zoom];
  }

  #drag(start) {
    if (start.button !== 0) return;
    let index = this.handles.indexOf(start.target);
    this.sheet.setPointerCapture(start.pointerId);
    this.sheet.onpointermove = (event) => {
      // A click that slips by a pixel must not replace what was drawn.
      if (index < 0 && Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) < 4) return;
      if (index < 0) {
        const anchor = this.#pointAt(start.clientX, start.clientY);
        this.points = [anchor, anchor];
        index = 1;
      }
      this.#move(index, this.#pointAt(event.clientX, event.clientY));
    };
    this.sheet.onlostpointercapture = () => {
      this.sheet.onpointermove = null;
      // A bar is a few dozen pixels long, so its ends need setting close up.
      if (this.shape === "bar" && index >= 0 && start.target !== this.handles[index]) this.#zoomTo((0.6 * this.stage.offsetWidth) / this.length);
    };
  }

  #place(event) {
    event.preventDefault();
    const { width, height } = this.image;
    this.set(this.points ?? [[0.4 * width, 0.9 * height], [0.6 * width, 0.9 * height]]);
    this.onChange();
    this.handles[0].focus();
  }

  #nudge(event, index) {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    const [dx, dy] = ARROWS[event.key].map((step) => step * (event.shiftKey ? 10 : 1));
    const [x, y] = this.points[index];
    // A bar moves up and down as a whole.
    if (this.shape === "bar" && dy) this.#move(1 - index, [this.points[1 - index][0], (this.points[1 - index][1] += dy)]);
    this.#move(index, [x + dx, y + dy]);
    this.handles[index].scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  #wheel(event) {
    event.preventDefault();
    this.#zoomTo(this.#zoom * 2 ** (-Math.sign(event.deltaY) / 3), [event.clientX, event.clientY]);
  }

  /** Zoom about a point of the screen; with none, centre what has been drawn. @param {number} zoom @param {Point} [cursor] */
  #zoomTo(zoom, cursor) {
    const { width, height } = this.image;
    const box = this.stage.getBoundingClientRect();
    const screen = cursor ?? [box.left + box.width / 2, box.top + box.height / 2];
    const middle = this.points?.[0].map((value, axis) => (value + this.points[1][axis]) / 2);
    const [x, y] = (!cursor && middle) || this.#pointAt(...screen);
    const fit = Math.min((box.width - 24) / width, (box.height - 24) / height);
    this.#zoom = Math.max(fit, Math.min(MAX_ZOOM, zoom));
    Object.assign(this.sheet.style, { width: `${width * this.#zoom}px`, height: `${height * this.#zoom}px` });
    this.#showTiles();
    this.set(this.points);
    const [nowX, nowY] = this.#pointAt(...screen);
    this.stage.scrollBy((x - nowX) * this.#zoom, (y - nowY) * this.#zoom);
  }

  #showTiles() {
    const level = levelFor(this.image, this.#zoom);
    if (level !== this.#level) fill(this.tiles, tilesOf(this.image, level));
    this.#level = level;
  }
}
