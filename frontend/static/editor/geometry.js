/** Which particles a gesture touches. The server does the geometry of the edit itself. */
import { boundingExtent, buffer, containsXY, getCenter, intersects, Polygon } from "../vendor/ol.js";

/** @typedef {import("./store.js").Point} Point */
/** @typedef {import("./store.js").Particle} Particle */

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @param {number[]} xy @returns {Point[]} */
export const pointsOf = (xy) => Array.from({ length: xy.length / 2 }, (_, i) => [xy[2 * i], xy[2 * i + 1]]);

/** @param {{ xy: number[] }} ring */
const polygonOf = ({ xy }) => new Polygon([...xy, xy[0], xy[1]], "XY", [xy.length + 2]);

/** @param {{ xy: number[] }} ring @param {Point} point */
export const holds = (ring, point) => polygonOf(ring).intersectsCoordinate(point);

/** The smallest particle under a point, so that one lying on another can be picked. @param {Particle[]} particles @param {Point} point */
export function particleAt(particles, point) {
  const under = particles.filter((particle) => containsXY(particle.box, point[0], point[1]) && holds(particle, point));
  return under.sort((a, b) => a.ecd_px - b.ecd_px)[0];
}

/** @param {Particle[]} particles @param {import("./store.js").Box} box */
export const centredIn = (particles, box) => particles.filter((particle) => containsXY(box, ...getCenter(particle.box)));

/** Points along a stroke, at most `step` apart. @param {Point[]} stroke @param {number} step */
function along(stroke, step) {
  return stroke.flatMap((end, index) => {
    const start = stroke[index - 1] ?? end;
    const count = Math.max(1, Math.ceil(distance(start, end) / step));
    return Array.from({ length: count }, (_, i) => start.map((from, axis) => from + ((end[axis] - from) * (i + 1)) / count));
  });
}

/** The particles within `radius` of a stroke. @param {Particle[]} particles @param {Point[]} stroke @param {number} radius */
export function touchedBy(particles, stroke, radius) {
  const points = along(stroke, Math.max(0.5, radius / 2));
  const reach = buffer(boundingExtent(stroke), radius);
  return particles.filter((particle) => {
    if (!intersects(reach, particle.box)) return false;
    const [polygon, near] = [polygonOf(particle), buffer(particle.box, radius)];
    const touches = (point) => polygon.intersectsCoordinate(point) || distance(polygon.getClosestPoint(point), point) < radius;
    return points.some((point) => containsXY(near, ...point) && touches(point));
  });
}

/** The particle that holds most of a cut; those that it only runs into come last. @param {Particle[]} particles @param {Point[]} cut */
export function mostCut(particles, cut) {
  const points = along(cut, 0.5);
  const ranked = touchedBy(particles, cut, 0).map((particle) => {
    const polygon = polygonOf(particle);
    const inside = points.map((point) => polygon.intersectsCoordinate(point));
    return { particle, through: !inside[0] && !inside.at(-1), length: inside.filter(Boolean).length };
  });
  const weight = ({ through, length }) => (through ? length : length / 2);
  return ranked.sort((a, b) => weight(b) - weight(a))[0]?.particle;
}
