/** What the editor shows, and the events that say when it changed. Coordinates are the file's pixels, y down. */

/** @typedef {[number, number]} Point */
/** @typedef {[number, number, number, number]} Box Left, top, right and bottom. */
/**
 * An outline as the API lists it, with its bounding box. `whole` is a masked particle's with its hidden parts.
 * @typedef {{ id: number, xy: number[], box: Box, class: string, score: number, p_fully_imaged: number, p_silica: number,
 *   edited: boolean, reviewed: boolean, excluded: boolean, ecd_px: number, u_rel: number | null,
 *   whole: { xy: number[], box: Box, of: Particle } | null }} Particle
 */
/** @typedef {{ kind: string } & Record<string, any>} Edit The body of the API's POST /images/{id}/edits. */
/**
 * - `images`: the list of the sample's images
 * - `opened`: another image is shown
 * - `outlines`: the open image's particles or regions
 * - `details`: the server's figures for the one selected particle
 * - `saved`: an edit reached the server
 * @typedef {"images" | "cover" | "opened" | "outlines" | "selection" | "details" | "appearance" | "contrast" | "tool"
 *   | "tab" | "outbox" | "saved"} Topic
 */

export const state = {
  /** @type {any[]} The API's images that can be shown. */
  images: [],
  /** @type {any} The open one; null while it loads. */
  image: null,
  revision: -1,
  /** @type {Map<number, Particle>} */
  particles: new Map(),
  /** @type {{ id: number, xy: number[] }[]} */
  regions: [],
  imageExcluded: false,
  /** @type {string | null} The kind of the edit that an undo would take back. */
  undo: null,
  /** @type {string | null} */
  redo: null,
  /** @type {number[]} Replaced, never changed in place, so that a late answer can tell whether it still applies. */
  selection: [],
  /** @type {any} The API's particle, when exactly one is selected and it has arrived. */
  details: null,
  /** A message hides the image. */
  covered: true,
  /** A gesture is under way. Other people's edits wait, so that it is judged against what its author saw. */
  drawing: false,
};

const bus = new EventTarget();

/** @param {Topic | Topic[]} topics @param {() => void} listener */
export function on(topics, listener) {
  for (const topic of [topics].flat()) bus.addEventListener(topic, () => listener());
}

/** @param {Topic} topic */
export const emit = (topic) => bus.dispatchEvent(new Event(topic));

/** @param {Iterable<number>} ids Those that the image does not hold are ignored. */
export function select(ids) {
  state.selection = [...new Set(ids)].filter((id) => state.particles.has(id));
  emit("selection");
}

/** @param {Particle} particle */
export const isSilica = (particle) => particle.p_silica > 0.5;

export const selected = () => state.selection.map((id) => state.particles.get(id));

/** @param {number[]} xy @returns {Box} */
function boxOf(xy) {
  let [left, top, right, bottom] = [Infinity, Infinity, -Infinity, -Infinity];
  for (let i = 0; i < xy.length; i += 2) {
    left = Math.min(left, xy[i]);
    right = Math.max(right, xy[i]);
    top = Math.min(top, xy[i + 1]);
    bottom = Math.max(bottom, xy[i + 1]);
  }
  return [left, top, right, bottom];
}

/** Take in the API's Changes to an image, unless another image is open or newer ones have overtaken them. */
export function applyChanges(imageId, changes) {
  if (imageId !== state.image?.id || changes.revision <= state.revision) return;
  if (changes.reload) state.particles.clear();
  for (const id of changes.removed) state.particles.delete(id);
  for (const particle of changes.particles) {
    particle.box = boxOf(particle.xy);
    particle.whole = particle.class === "masked" && !particle.excluded && particle.whole_xy ? { xy: particle.whole_xy, box: boxOf(particle.whole_xy), of: particle } : null;
    state.particles.set(particle.id, particle);
  }
  const { revision, regions, image_excluded: imageExcluded, undo, redo } = changes;
  Object.assign(state, { revision, regions, imageExcluded, undo, redo });
  if (state.selection.some((id) => !state.particles.has(id))) select(state.selection);
  emit("outlines");
}
