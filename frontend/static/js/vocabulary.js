/** The words on screen for the API's classes and measurands. */
import { h, token } from "./dom.js";

/** In the order of the API's probabilities. The first three are fully imaged. */
export const CLASSES = {
  isolated: { label: "Isolated", meaning: "Whole and alone" },
  complete: { label: "Complete", meaning: "Whole, in or beside an agglomerate" },
  touch_complete: { label: "Touch complete", meaning: "Whole, but set into a neighbour" },
  masked: { label: "Masked", meaning: "Partly hidden" },
  unusable: { label: "Unusable", meaning: "Less than 40 % visible" },
  discard: { label: "Discard", meaning: "Badly outlined, or not a particle" },
};

export const MEASURANDS = {
  feret_min_nm: { label: "Minimum Feret", unit: "nm" },
  ecd_nm: { label: "Equivalent circular diameter", short: "ECD", unit: "nm" },
  feret_max_nm: { label: "Maximum Feret", unit: "nm" },
  inscribed_circle_nm: { label: "Largest inscribed circle", short: "Inscribed circle", unit: "nm" },
  perimeter_nm: { label: "Perimeter", unit: "nm" },
  area_nm2: { label: "Area", unit: "nm²" },
  aspect_ratio: { label: "Aspect ratio", unit: "" },
  circularity: { label: "Circularity", unit: "" },
  solidity: { label: "Solidity", unit: "" },
};

/** "ECD (nm)", for an axis or a column. @param {string} name */
export function measurandTitle(name) {
  const { label, short = label, unit } = MEASURANDS[name];
  return unit ? `${short} (${unit})` : short;
}

/** @param {string} name */
export const classColour = (name) => token(`class-${name}`);

/** A class's swatch and name. @param {string} name */
export function classLabel(name) {
  const swatch = h("span", { class: "swatch", style: { background: `var(--class-${name})` } });
  return h("span", { class: "check", title: CLASSES[name].meaning }, swatch, CLASSES[name].label);
}
