/** The tools: each turns clicks and drags into a selection or an edit. pointer.js feeds them. */
import { $ } from "../js/dom.js";
import { significant } from "../js/format.js";
import { toast } from "../js/ui.js";
import { boundingExtent } from "../vendor/ol.js";
import { shown, sizeUnit } from "./appearance.js";
import { makeEdit } from "./edits.js";
import { centredIn, holds, mostCut, particleAt, touchedBy } from "./geometry.js";
import { draw, labelledLine, sketchOf } from "./overlay.js";
import { emit, select, selected, state } from "./store.js";
import { dragVertex, onOutline, removeVertex } from "./vertices.js";

/** @typedef {import("./store.js").Point} Point */
/** @typedef {{ shiftKey?: boolean, altKey?: boolean, keyboard?: boolean }} Modifiers */
/** @typedef {{ sketch: (points: Point[]) => any[], finish: (points: Point[]) => void }} Gesture */
/**
 * @typedef {object} Tool
 * @property {string} label
 * @property {string} key
 * @property {string} icon
 * @property {string} hint
 * @property {(point: Point, modifiers: Modifiers) => Gesture | null} [drag] Without a gesture, a drag pans.
 * @property {(point: Point, modifiers: Modifiers) => boolean | void} [click] Returning false leaves it to `corners`.
 * @property {Gesture & { least: number, most?: number, closed?: boolean }} [corners] A path built click by click.
 * @property {boolean} [picks] Whether the particle under the pointer lights up.
 * @property {boolean} [harmless] Whether it makes no edit.
 * @property {boolean} [round] Whether it uses the brush's radius.
 */

export const RADII = [1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64];

export const toolbox = { name: "select", radius: 4 };

/** @param {Partial<typeof toolbox>} changes */
export function setToolbox(changes) {
  Object.assign(toolbox, changes);
  emit("tool");
}

const ids = (particles) => particles.map((particle) => particle.id);
const boxOf = (points) => boundingExtent([points[0], points.at(-1)]);

/**
 * A gesture that ends in an edit.
 * @param {(points: Point[]) => import("./store.js").Edit} draft
 * @param {(points: Point[]) => object | null} [target] The fields that name its particles; null calls it off.
 * @returns {Gesture}
 */
const editing = (draft, target = () => ({})) => ({
  sketch: (points) => sketchOf(draft(points)),
  finish(points) {
    const fields = target(points);
    if (fields) makeEdit({ ...draft(points), ...fields });
  },
});

/** @param {string} message */
const miss = (message) => (toast(message), null);

/** @param {Point} point @param {Modifiers} modifiers */
function pick(point, { shiftKey }) {
  const id = particleAt(shown(), point)?.id;
  if (!shiftKey) select([id]);
  else select(state.selection.includes(id) ? state.selection.filter((other) => other !== id) : [...state.selection, id]);
}

const boxing = {
  sketch: (points) => sketchOf({ box: boxOf(points) }),
  finish: (points) => select([...state.selection, ...ids(centredIn(shown(), boxOf(points)))]),
};
const drawing = editing((outline) => ({ kind: "draw", outline }));
const excluding = editing((outline) => ({ kind: "exclude_region", outline }));
const brushing = editing(
  (stroke) => ({ kind: "brush", stroke, radius: toolbox.radius }),
  (stroke) => ({ particle_id: (touchedBy(selected(), stroke, toolbox.radius)[0] ?? particleAt(shown(), stroke[0]))?.id }),
);
const erasing = editing(
  (stroke) => ({ kind: "erase", stroke, radius: toolbox.radius }),
  (stroke) => {
    const touched = [selected(), shown()].map((some) => touchedBy(some, stroke, toolbox.radius)).find((some) => some.length);
    return touched ? { particle_ids: ids(touched) } : miss("The eraser touched no outline.");
  },
);
const splitting = editing(
  (cut) => ({ kind: "split", cut }),
  (cut) => {
    const particle = mostCut(selected(), cut) ?? mostCut(shown(), cut);
    return particle ? { particle_id: particle.id } : miss("Draw the cut right across a particle.");
  },
);

/** @param {Point} point Where the outline is taken hold of. */
function reshaping(point) {
  const moveTo = dragVertex(point);
  return moveTo && editing((points) => moveTo(points.at(-1)));
}

/** @param {Point[]} points */
function lengthOf(points) {
  const [start, end] = [points[0], points.at(-1)];
  const { x_nm, y_nm } = state.image.scale ?? { x_nm: 1, y_nm: 1 };
  return `${significant(Math.hypot((end[0] - start[0]) * x_nm, (end[1] - start[1]) * y_nm))} ${sizeUnit()}`;
}
const measuring = {
  sketch: (points) => [labelledLine([points[0], points.at(-1)], lengthOf(points))],
  finish(points) {
    draw("ruler", measuring.sketch(points));
    $("#hint").textContent = `Length: ${lengthOf(points)}. Drag to measure another.`;
  },
};

/** @type {Record<string, Tool>} */
export const TOOLS = {
  select: {
    label: "Select",
    key: "V",
    icon: "mouse-pointer-2",
    hint: "Click a particle. Shift-click or Shift-drag selects more. Drag to pan, scroll to zoom.",
    harmless: true,
    picks: true,
    click: pick,
    drag: (_, { shiftKey }) => (shiftKey ? boxing : null),
  },
  add: {
    label: "Add",
    key: "A",
    icon: "wand-sparkles",
    hint: "Click a missed particle, or drag a box around it, and the model outlines it.",
    click: (point) => void makeEdit({ kind: "add_at", point }),
    drag: () => editing((points) => ({ kind: "add_in_box", box: boxOf(points) })),
  },
  polygon: {
    label: "Polygon",
    key: "P",
    icon: "pentagon",
    hint: "Click each corner, then the first one again or Enter. Backspace takes one back.",
    corners: { ...drawing, least: 3, closed: true },
  },
  freehand: {
    label: "Freehand",
    key: "F",
    icon: "lasso",
    hint: "Drag around a particle. The outline closes when you let go.",
    drag: () => drawing,
  },
  brush: {
    label: "Brush",
    key: "B",
    icon: "brush",
    hint: "Paint to enlarge the selected particle or the one you start on. Elsewhere it makes a new one.",
    round: true,
    click: (point) => brushing.finish([point]),
    drag: () => brushing,
  },
  erase: {
    label: "Erase",
    key: "E",
    icon: "eraser",
    hint: "Rub away part of an outline. Select a particle first to spare its neighbours.",
    round: true,
    click: (point) => erasing.finish([point]),
    drag: () => erasing,
  },
  vertices: {
    label: "Vertices",
    key: "N",
    icon: "spline",
    hint: "Select a particle, then drag a handle or the line. Alt-click removes a handle. Zoom in for finer ones.",
    picks: true,
    click(point, { altKey, keyboard }) {
      if (!onOutline(point)) pick(point, {});
      else if (altKey) removeVertex(point);
      else if (keyboard) return false;
    },
    drag: reshaping,
    corners: {
      sketch: (points) => reshaping(points[0])?.sketch(points) ?? [],
      finish: (points) => reshaping(points[0])?.finish(points),
      least: 2,
      most: 2,
    },
  },
  split: {
    label: "Split",
    key: "S",
    icon: "scissors",
    hint: "Drag a stroke right across a particle to cut it in two.",
    drag: () => splitting,
    corners: { ...splitting, least: 2 },
  },
  exclude: {
    label: "Exclude",
    key: "X",
    icon: "square-dashed",
    hint: "Drag around a region, or click its corners, to leave it out. Alt-click a region to take it back in.",
    click(point, { altKey }) {
      const region = altKey && state.regions.findLast((candidate) => holds(candidate, point));
      if (region) makeEdit({ kind: "include_region", region_id: region.id });
      return Boolean(altKey);
    },
    drag: () => excluding,
    corners: { ...excluding, least: 3, closed: true },
  },
  ruler: {
    label: "Ruler",
    key: "L",
    icon: "ruler",
    hint: "Drag to measure a length. It changes nothing.",
    harmless: true,
    drag: () => measuring,
    corners: { ...measuring, least: 2, most: 2 },
  },
};

export const currentTool = () => TOOLS[toolbox.name];
