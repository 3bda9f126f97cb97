/** What is drawn over the outlines: exclusions, unsaved edits and the gesture under way. */
import { Circle, CircleStyle, Feature, Fill, fromExtent, LineString, MultiPoint, Polygon } from "../vendor/ol.js";
import { Stroke, Style, Text, VectorLayer, VectorSource } from "../vendor/ol.js";
import { pointsOf } from "./geometry.js";
import { unsavedEdits } from "./outbox.js";
import { on, state } from "./store.js";
import { flip, flipBox, map } from "./viewer.js";

/** @typedef {import("./store.js").Point} Point */

const stroke = (color, width, lineDash) => new Stroke({ color, width, lineDash });
const fill = (color) => new Fill({ color });
/** White on a dark casing shows on particles and substrate alike. */
const cased = (lineDash) => [new Style({ stroke: stroke("#0009", 3.5) }), new Style({ stroke: stroke("#fff", 1.5, lineDash) })];

const SOLID = cased();
const DASHED = cased([5, 4]);
const HANDLE = new Style({ image: new CircleStyle({ radius: 4, fill: fill("#fff"), stroke: stroke("#000", 1.25) }) });
const SHADE = new Style({ fill: fill("#0e141b99") });

const feature = (geometry, style) => {
  const made = new Feature(geometry);
  made.setStyle(style);
  return made;
};
const polygon = (points) => new Polygon([[...points, points[0]].map(flip)]);
const line = (points) => new LineString([points[0], ...points].map(flip));

/** @param {Point[]} points */
export const ring = (points, style = SOLID) => feature(polygon(points), style);

/** @param {Point[]} points */
export const handles = (points) => feature(new MultiPoint(points.map(flip)), HANDLE);

/** @param {Point} point @param {number} radius */
export const circle = (point, radius) => feature(new Circle(flip(point), radius), SOLID);

/** @param {Point[]} points @param {string} label */
export function labelledLine(points, label) {
  const text = new Text({ text: label, font: "600 13px Inter", offsetY: -14, fill: fill("#fff"), stroke: stroke("#000", 4) });
  return feature(line(points), [...SOLID, new Style({ text })]);
}

/** The features that show an edit before the server has applied it. @param {Record<string, any>} edit */
export function sketchOf(edit, style = SOLID) {
  if (edit.outline) return [ring(edit.outline, style)];
  if (edit.cut) return [feature(line(edit.cut), style)];
  if (edit.box) return [feature(fromExtent(flipBox(edit.box)), style)];
  if (edit.point) return [handles([edit.point])];
  if (!edit.stroke) return [];
  const colour = edit.kind === "erase" ? "#e69f0088" : "#56b4e988";
  return [feature(line(edit.stroke), (_, resolution) => new Style({ stroke: stroke(colour, (2 * edit.radius) / resolution) }))];
}

const source = new VectorSource({ useSpatialIndex: false });
map.addLayer(new VectorLayer({ source, updateWhileAnimating: true, updateWhileInteracting: true, zIndex: 1 }));

/** @type {Map<string, any[]>} */
const groups = new Map();

/** Replace the features of one group. @param {string} group @param {any[]} features */
export function draw(group, features) {
  if (!features.length && !groups.get(group)?.length) return;
  groups.set(group, features);
  source.clear(true);
  source.addFeatures([...groups.values()].flat());
}

on(["opened", "images", "outlines"], () => {
  if (!state.image) return;
  const { area, width, height } = state.image;
  const outside = fromExtent(flipBox([0, 0, width, height]));
  outside.appendLinearRing(fromExtent(flipBox([area.left, area.top, area.right, area.bottom])).getLinearRing(0));
  const regions = state.regions.map(({ xy }) => ring(pointsOf(xy), [SHADE, ...DASHED]));
  draw("excluded", outside.getArea() ? [feature(outside, SHADE), ...regions] : regions);
});

on(["opened", "outbox"], () => draw("unsaved", unsavedEdits().flatMap((edit) => sketchOf(edit, DASHED))));
