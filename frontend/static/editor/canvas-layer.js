/**
 * A layer of outlines, painted on a canvas that OpenLayers slides and scales while the view moves.
 *
 * They are painted straight from the API's arrays, with as many vertices as the zoom can show, and after an edit only
 * where something changed: a vector layer would rebuild its drawing instructions for thousands of features.
 */
import { createEmpty, extend, ImageCanvas, ImageLayer, intersects } from "../vendor/ol.js";
import { flipBox, map } from "./viewer.js";

/** @typedef {{ xy: number[], box: import("./store.js").Box }} Shape Replaced, never changed in place. */
/**
 * @typedef {object} Look
 * @property {[string, number][]} lines Colours and widths, from the bottom up. Width 0 is one pixel of the device.
 * @property {number[]} [dash]
 * @property {string} [fill]
 * @property {number} [alpha]
 */

/** With more outlines than this in view, a look should be one solid line of width 0, which is many times faster. */
const CROWD = 500;
/** In pixels of the screen. */
const SHORTEST_EDGE = 2;
const WIDEST_LINE = 6;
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

/**
 * Add a layer to the map. Returns the function that brings it up to date.
 * @param {() => any[]} shapes
 * @param {(shape: any, crowded: boolean) => Look} lookOf
 */
export function canvasLayer(shapes, lookOf) {
  const canvas = document.createElement("canvas");
  const context = canvas.getContext("2d");
  let painted = { view: "", looks: new Map() };

  const canvasFunction = (extent, resolution, pixelRatio, size) => {
    const frame = flipBox(extent);
    const inView = shapes().filter(({ box }) => intersects(box, frame));
    const looks = inView.map((shape) => lookOf(shape, inView.length > CROWD));
    const before = painted;
    painted = { view: String([extent, size]), looks: new Map(inView.map((shape, i) => [shape, JSON.stringify(looks[i])])) };
    let stale = frame;
    if (painted.view === before.view) stale = changedBox(before.looks, painted.looks);
    else [canvas.width, canvas.height] = size.map(Math.round);
    if (stale[0] === Infinity) return canvas;

    const grown = (lines) => stale.map((edge, i) => edge + (i < 2 ? -lines : lines) * WIDEST_LINE * resolution);
    // On whole pixels of the device, so that the patch has no seam.
    const [left, top, right, bottom] = grown(1).map((edge, i) => Math.round(((edge - frame[i % 2]) / resolution) * pixelRatio));
    context.save();
    context.beginPath();
    context.rect(left, top, right - left, bottom - top);
    context.clip();
    context.clearRect(left, top, right - left, bottom - top);
    context.scale(pixelRatio, pixelRatio);
    context.lineJoin = "round";
    const reach = grown(2);
    for (const [i, { xy, box }] of inView.entries()) {
      if (!intersects(box, reach)) continue;
      trace(context, xy, frame, resolution);
      paint(context, looks[i], pixelRatio);
    }
    context.restore();
    return canvas;
  };

  const layer = new ImageLayer({ source: new ImageCanvas({ canvasFunction, ratio: 1.8 }) });
  map.addLayer(layer);
  return () => {
    layer.setVisible(shapes().length > 0);
    layer.getSource().changed();
  };
}
