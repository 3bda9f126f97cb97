/**
 * Dragging the vertices of the selected outline.
 *
 * A traced outline has a vertex in every pixel, and moving one alone would only make a spike. So handles sit on the
 * vertices that shape the outline at this zoom, and those between two handles follow in proportion. The rest of the
 * outline is sent back exactly as it came.
 */
import { toast } from "../js/ui.js";
import { LineString } from "../vendor/ol.js";
import { currentDetails } from "./details.js";
import { makeEdit } from "./edits.js";
import { distance } from "./geometry.js";
import { unsavedEdits } from "./outbox.js";
import { handles } from "./overlay.js";
import { state } from "./store.js";
import { resolution } from "./viewer.js";

/** @typedef {import("./store.js").Point} Point */

/** In pixels of the screen: how far the outline may stray from the line between two handles, and a handle's reach. */
const STRAY = 2;
const REACH = 9;

/** @returns {Point[] | undefined} */
function exactOutline() {
  // An outline with an edit on its way is about to be replaced, and sending it back would cancel that edit.
  return unsavedEdits().length ? undefined : currentDetails()?.outline;
}

/** The indices of the vertices that get a handle. @param {Point[]} outline */
function handleIndices(outline) {
  const kept = new LineString([...outline, outline[0]]).simplify(STRAY * resolution()).getCoordinates();
  const names = new Set(kept.map(String));
  return outline.flatMap((vertex, index) => (names.has(String(vertex)) ? [index] : []));
}

export function vertexHandles() {
  const outline = exactOutline();
  return outline ? [handles(handleIndices(outline).map((index) => outline[index]))] : [];
}

/**
 * The handle near a point, or else a new one on the outline there. The outline is turned to begin at it, and `next`
 * and `previous` are the indices of the handles on either side.
 * @param {Point} point
 */
function grab(point) {
  let outline = exactOutline();
  if (!outline) return null;
  const reach = REACH * resolution();
  const anchors = handleIndices(outline).map((index) => outline[index]);
  let held = anchors.reduce((a, b) => (distance(a, point) <= distance(b, point) ? a : b));
  if (distance(held, point) > reach) {
    const feet = outline.map((vertex, i) => new LineString([outline.at(i - 1), vertex]).getClosestPoint(point));
    held = feet.reduce((a, b) => (distance(a, point) <= distance(b, point) ? a : b));
    if (distance(held, point) > reach) return null;
    outline = outline.toSpliced(feet.indexOf(held), 0, held);
  }
  const start = outline.indexOf(held);
  outline = [...outline.slice(start), ...outline.slice(0, start)];
  const others = anchors.filter((anchor) => anchor !== held).map((anchor) => outline.indexOf(anchor));
  return others.length ? { outline, next: Math.min(...others), previous: Math.max(...others) } : null;
}

/** @param {Point} point */
export const onOutline = (point) => grab(point) !== null;

/** If there is a vertex to drag at a point, the function from where it is dropped to the edit. @param {Point} point */
export function dragVertex(point) {
  const grabbed = grab(point);
  if (!grabbed) return null;
  const { outline, next, previous } = grabbed;
  const { id } = state.details;
  const run = [0];
  for (const [i, vertex] of outline.entries()) run.push(run[i] + distance(vertex, outline[(i + 1) % outline.length]));
  const shares = outline.map((_, i) => Math.max(0, 1 - run[i] / run[next], (run[i] - run[previous]) / (run.at(-1) - run[previous])));
  return (/** @type {Point} */ to) => ({
    kind: "reshape",
    particle_id: id,
    outline: outline.map((vertex, i) => vertex.map((value, axis) => value + shares[i] * (to[axis] - point[axis]))),
  });
}

/** Join the handles on either side of a point with a straight line. @param {Point} point */
export function removeVertex(point) {
  const { outline, next, previous } = grab(point);
  if (previous - next < 2) toast("An outline needs at least three vertices.");
  else makeEdit({ kind: "reshape", particle_id: state.details.id, outline: outline.slice(next, previous + 1) });
}
