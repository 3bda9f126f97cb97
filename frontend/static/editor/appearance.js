/** Which outlines are shown, and in which colour. None of it changes the result. */
import { CLASSES, classColour } from "../js/vocabulary.js";
import { emit, on, state } from "./store.js";

/** @typedef {import("./store.js").Particle} Particle */

/** The lighter part of viridis: it reads in order with any colour vision, and shows on a dark substrate. */
export const RAMP = ["#4a6fe3", "#2c8fb5", "#1fa187", "#3fbc73", "#84d44b", "#c2df23", "#fde725"];
const UNKNOWN = "#c3cedb";
const CLASS_COLOURS = Object.fromEntries(Object.keys(CLASSES).map((name) => [name, classColour(name)]));

export const NO_FILTERS = Object.freeze({
  /** @type {string[]} */
  hiddenClasses: [],
  minSize: 0,
  maxSize: Infinity,
  minScore: 0,
  minUncertainty: 0,
  onlyEdited: false,
});

export const appearance = {
  outlines: true,
  wholeOutlines: true,
  /** @type {"class" | "size" | "uncertainty"} */
  colourBy: "class",
  ...NO_FILTERS,
};

/** @type {{ shown?: Particle[], range?: number[] }} */
let cache = {};
on(["opened", "images", "outlines", "appearance"], () => (cache = {}));

/** @param {Partial<typeof appearance>} changes */
export function setAppearance(changes) {
  Object.assign(appearance, changes);
  emit("appearance");
}

export const sizeUnit = () => (state.image?.scale ? "nm" : "px");

/** The equivalent circular diameter in `sizeUnit()`. @param {Particle} particle */
export function sizeOf(particle) {
  const { scale } = state.image;
  return particle.ecd_px * (scale ? Math.sqrt(scale.x_nm * scale.y_nm) : 1);
}

/** @param {Particle} particle */
function passes(particle) {
  const { hiddenClasses, minSize, maxSize, minScore, minUncertainty, onlyEdited } = appearance;
  const size = sizeOf(particle);
  return (
    !hiddenClasses.includes(particle.class) &&
    size >= minSize &&
    size <= maxSize &&
    particle.score >= minScore &&
    100 * (particle.u_rel ?? 0) >= minUncertainty &&
    (particle.edited || !onlyEdited)
  );
}

/** The particles that pass the filters. Only these can be picked. */
export const shown = () => (state.image ? (cache.shown ??= [...state.particles.values()].filter(passes)) : []);

/** @param {Particle} particle */
const valueOf = (particle) => (appearance.colourBy === "size" ? sizeOf(particle) : particle.u_rel);

/** The ends of the colour ramp: the image's 5th and 95th percentiles, or nothing if no particle has a value. */
export function colourRange() {
  if (!cache.range) {
    const values = Float64Array.from([...state.particles.values()].map(valueOf).filter((value) => value != null)).sort();
    cache.range = values.length ? [0.05, 0.95].map((share) => values[Math.round(share * (values.length - 1))]) : [];
  }
  return cache.range;
}

/** @param {Particle} particle */
export function colourOf(particle) {
  if (particle.excluded || state.imageExcluded) return UNKNOWN;
  if (appearance.colourBy === "class") return CLASS_COLOURS[particle.class];
  const value = valueOf(particle);
  if (value == null) return UNKNOWN;
  const [low, high] = colourRange();
  const step = Math.floor((RAMP.length * (value - low)) / (high - low || 1));
  return RAMP[Math.max(0, Math.min(RAMP.length - 1, step))];
}
