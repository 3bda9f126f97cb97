/**
 * A layer of outlines, painted on a canvas a little larger than the view, which slides and scales while the view moves.
 *
 * They are painted straight from the API's arrays, with as many vertices as the zoom can show, and after an edit only
 * where something changed: a vector layer would rebuild its drawing instructions for thousands of features.
 */
import { h } from "../js/dom.js";
import { buffer, containsExtent, createEmpty, extend, getIntersection, intersects, Layer } from "../vendor/ol.js";
import { state } from "./store.js";
import { flipBox, map } from "./viewer.js";

/** @typedef {import("./store.js").Box} Box */
/** @typedef {{ frame: Box, resolution: number, pixelRatio: number }} Sheet What the canvas covers, and how finely. */
/** @typedef {{ xy: number[], box: Box }} Shape Replaced, never changed in place. */
/**
 * @typedef {object} Look
 * @property {[string, number][]} lines Colours and widths, from the bottom up. Width 0 is one pixel of the device.
 * @property {number[]} [dash]
 * @property {string} [fill]
 * @property {number} [alpha]
 * @property {boolean} [marked] With a bracket at each corner of its box.
 */

/** With more outlines than this in view, a look should be one solid line of width 0, which is many times faster. */
const CROWD = 500;
/** In pixels of the screen. */
const SHORTEST_EDGE = 2;
const BRACKET = 6;
const OVERHANG = 10;
const SPARE = 200;
const FILL_ALPHA = 0.22;

/** @param {CanvasRenderingContext2D} context @param {number[]} xy @param {number[]} corner @param {number} resolution */
function trace(context, xy, [left, top], resolution) {
  context.beginPath();
  let [lastX, lastY] = [Infinity, Infinity];
  for (let i = 0; i < xy.length; i += 2) {
    const x = (xy[i] - left) / resolution;
    const y = (xy[i + 1] - top) / resolution;
    if (Math.abs(x - lastX) + Math.abs(y - lastY) >= SHORTEST_EDGE) context.lineTo((lastX = x), (lastY = y));
  }
  context.closePath();
}

/** Add to the path. @param {CanvasRenderingContext2D} context @param {Box} box @param {Box} frame @param {number} resolution */
function traceBrackets(context, box, frame, resolution) {
  const edges = box.map((edge, i) => (edge - frame[i % 2]) / resolution);
  for (const [across, down] of [[0, 1], [2, 1], [0, 3], [2, 3]]) {
    const [dx, dy] = [(across - 1) * BRACKET, (down - 2) * BRACKET];
    const [x, y] = [edges[across] + dx, edges[down] + dy];
    context.moveTo(x - 1.5 * dx, y);
    context.lineTo(x, y);
    context.lineTo(x, y - 1.5 * dy);
  }
}

/** @param {CanvasRenderingContext2D} context @param {Look} look @param {number} pixelRatio */
function paint(context, { lines, dash = [], fill, alpha = 1 }, pixelRatio) {
  if (fill) {
    Object.assign(context, { globalAlpha: alpha * FILL_ALPHA, fillStyle: fill });
    context.fill();
  }
  context.globalAlpha = alpha;
  context.setLineDash(dash);
  for (const [colour, width] of lines) {
    context.strokeStyle = colour;
    context.lineWidth = width || 1 / pixelRatio;
    context.stroke();
  }
}

/** The box around the shapes that came, went or look different. @param {...Map<Shape, string>} paintings */
function changedBox(...paintings) {
  const box = createEmpty();
  for (const painting of paintings) {
    for (const [shape, look] of painting) if (paintings.some((other) => other.get(shape) !== look)) extend(box, shape.box);
  }
  return box;
}

/** A box in whole pixels of the device, rounded outwards. @param {Box} box @param {Sheet} sheet */
const onDevice = (box, { frame, resolution, pixelRatio }) =>
  box.map((edge, i) => (i < 2 ? Math.floor : Math.ceil)(((edge - frame[i % 2]) * pixelRatio) / resolution));

/** Paint one box afresh. @param {CanvasRenderingContext2D} context @param {Sheet} sheet @param {Box} stale @param {[Shape, Look][]} looks */
function patch(context, sheet, stale, looks) {
  const { frame, resolution, pixelRatio } = sheet;
  const [left, top, right, bottom] = onDevice(buffer(stale, OVERHANG * resolution), sheet);
  context.save();
  context.beginPath();
  context.rect(left, top, right - left, bottom - top);
  context.clip();
  context.clearRect(left, top, right - left, bottom - top);
  context.scale(pixelRatio, pixelRatio);
  context.lineJoin = "round";
  const reach = buffer(stale, (2 * OVERHANG + 1) * resolution);
  for (const [{ xy, box }, look] of looks) {
    if (!intersects(box, reach)) continue;
    trace(context, xy, frame, resolution);
    if (look.marked) traceBrackets(context, box, frame, resolution);
    paint(context, look, pixelRatio);
  }
  context.restore();
}

/** The part of the image within some pixels of a view. @param {Sheet} view @param {number} spare */
const imageNear = ({ frame, resolution }, spare) =>
  getIntersection([0, 0, state.image.width, state.image.height], buffer(frame, spare * resolution));

/**
 * Add a layer to the map. Returns the function that brings it up to date.
 * @param {() => any[]} shapes
 * @param {(shape: any, crowded: boolean) => Look} lookOf
 */
export function canvasLayer(shapes, lookOf) {
  const canvas = h("canvas", { style: { position: "absolute", transformOrigin: "0 0", willChange: "transform" } });
  /** @type {Sheet | null} */
  let sheet = null;
  /** @type {Map<Shape, string>} */
  let painted = new Map();
  let outdated = true;

  /** A blank canvas whose pixels lie on those of the screen. @param {Sheet} view */
  function startSheet(view) {
    const box = onDevice(buffer(imageNear(view, SPARE), OVERHANG * view.resolution), view);
    sheet = { ...view, frame: box.map((edge, i) => view.frame[i % 2] + (edge * view.resolution) / view.pixelRatio) };
    [canvas.width, canvas.height] = [box[2] - box[0], box[3] - box[1]];
    [painted, outdated] = [new Map(), true];
  }

  function update() {
    const inView = shapes().filter(({ box }) => intersects(box, sheet.frame));
    const looks = inView.map((shape) => [shape, lookOf(shape, inView.length > CROWD)]);
    const before = painted;
    [painted, outdated] = [new Map(looks.map(([shape, look]) => [shape, JSON.stringify(look)])), false];
    const stale = changedBox(before, painted);
    if (stale[0] !== Infinity) patch(canvas.getContext("2d"), sheet, stale, looks);
  }

  function render({ extent, viewState: { resolution }, pixelRatio, viewHints }) {
    if (!state.image) return canvas;
    const view = { frame: flipBox(extent), resolution, pixelRatio };
    const sharp = sheet?.resolution === resolution && sheet.pixelRatio === pixelRatio;
    const moving = viewHints.some(Boolean);
    if (!sheet || !(sharp || moving) || !containsExtent(sheet.frame, imageNear(view, 0))) startSheet(view);
    if (outdated) update();
    const shift = [0, 1].map((i) => `${Math.round(((sheet.frame[i] - view.frame[i]) * pixelRatio) / resolution) / pixelRatio}px`);
    canvas.style.transform = `translate(${shift}) scale(${sheet.resolution / resolution / sheet.pixelRatio})`;
    return canvas;
  }

  const layer = new Layer({ render });
  map.addLayer(layer);
  return () => {
    outdated = true;
    layer.setVisible(shapes().length > 0);
    layer.changed();
  };
}
