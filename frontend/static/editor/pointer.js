/** Feeds clicks and drags on the map to the current tool, and shows the gesture as it grows. */
import { $ } from "../js/dom.js";
import { DragPan, PointerInteraction } from "../vendor/ol.js";
import { appearance, shown } from "./appearance.js";
import { distance, particleAt, pointsOf } from "./geometry.js";
import { circle, draw, handles, ring } from "./overlay.js";
import { showReadout } from "./readout.js";
import { on, state } from "./store.js";
import { currentTool, toolbox } from "./tools.js";
import { onOutline, vertexHandles } from "./vertices.js";
import { flip, map, resolution } from "./viewer.js";

/** @typedef {import("./store.js").Point} Point */

/** In pixels of the screen: a click this near the first or last corner ends the path. */
const SNAP = 6;

/** @type {{ gesture: import("./tools.js").Gesture, points: Point[] } | null} */
let drag = null;
/** @type {Point[]} */
let corners = [];
/** @type {Point | null} */
let pointer = null;
let panning = false;
let hovered;

export const hasCorners = () => corners.length > 0;

function show() {
  const tool = currentTool();
  state.drawing = drag !== null || hasCorners();
  const sketch = [];
  if (drag?.points.length > 1) sketch.push(...drag.gesture.sketch(drag.points));
  if (hasCorners()) sketch.push(...tool.corners.sketch(pointer ? [...corners, pointer] : corners), handles(corners));
  if (tool.round && pointer && !panning) sketch.push(circle(pointer, toolbox.radius));
  if (toolbox.name === "vertices" && !drag) sketch.push(...vertexHandles());
  draw("gesture", sketch);

  const grabbing = toolbox.name === "vertices" && pointer && onOutline(pointer);
  const under = tool.picks && appearance.outlines && pointer && !drag && !grabbing ? particleAt(shown(), pointer) : null;
  const lit = under && !state.selection.includes(under.id) ? under : null;
  if (lit !== hovered) draw("hover", lit ? [ring(pointsOf(lit.xy))] : []);
  hovered = lit;
  showReadout(pointer, under);
  const cursor = tool.picks ? (grabbing ? "move" : under ? "pointer" : "grab") : "crosshair";
  $("#map").style.cursor = panning ? "grab" : cursor;
}

/** @param {Point | null} point */
export function movePointer(point) {
  pointer = point;
  show();
}

/** While this is on, a drag pans whatever the tool. @param {boolean} held */
export function holdToPan(held) {
  panning = held;
  show();
}

export function finishCorners() {
  const { least, finish } = currentTool().corners;
  if (corners.length < least) return;
  finish(corners);
  cancelGesture();
}

export function dropCorner() {
  corners.pop();
  show();
}

export function cancelGesture() {
  drag = null;
  corners = [];
  show();
}

/** @param {Point} point @param {import("./tools.js").Modifiers} modifiers */
export function click(point, modifiers) {
  const tool = currentTool();
  if (!state.image || panning) return;
  if ((!hasCorners() && tool.click && tool.click(point, modifiers) !== false) || !tool.corners) return;
  const near = (corner) => corner && distance(corner, point) < SNAP * resolution();
  if (near(corners.at(-1)) || (tool.corners.closed && near(corners[0]))) finishCorners();
  else if (corners.push(point) === tool.corners.most) finishCorners();
  show();
}

map.addInteraction(new DragPan({ condition: () => true }));
map.addInteraction(
  new PointerInteraction({
    handleDownEvent({ coordinate, originalEvent }) {
      if (!state.image || panning || hasCorners() || originalEvent.button !== 0) return false;
      const gesture = currentTool().drag?.(flip(coordinate), originalEvent);
      drag = gesture ? { gesture, points: [flip(coordinate)] } : null;
      state.drawing = drag !== null;
      return drag !== null;
    },
    handleDragEvent({ coordinate }) {
      drag?.points.push(flip(coordinate));
      movePointer(flip(coordinate));
    },
    handleUpEvent() {
      // With no movement this is a click, which the map reports next.
      if (drag?.points.length > 1) drag.gesture.finish(drag.points);
      drag = null;
      show();
      return false;
    },
  }),
);

map.on("click", ({ coordinate, originalEvent }) => click(flip(coordinate), originalEvent));
map.on("pointermove", ({ coordinate, dragging }) => void (dragging || movePointer(flip(coordinate))));
map.on("moveend", show);
$("#map").addEventListener("pointerleave", () => movePointer(null));
$("#map").addEventListener("pointerdown", () => $("#map").focus());
// The right button pans.
$("#map").addEventListener("contextmenu", (event) => event.preventDefault());

let gestureTool = toolbox.name;
function startAfresh() {
  gestureTool = toolbox.name;
  draw("ruler", []);
  cancelGesture();
}
on("opened", startAfresh);
on("tool", () => (toolbox.name === gestureTool ? show() : startAfresh()));
on(["outlines", "selection", "details", "appearance", "outbox"], show);
