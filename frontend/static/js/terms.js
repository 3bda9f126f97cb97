/** The words on screen for the parts of a result. */
import { MEASURANDS } from "./vocabulary.js";

export const FRACTION = "fraction_below_100nm";

export const STATISTICS = {
  d10: "D10",
  d50: "D50 (median)",
  d90: "D90",
  mean: "Mean",
  sd: "Standard deviation",
  [FRACTION]: "Fraction ≤ 100 nm",
};

export const TERMS = {
  sampling: { label: "Sampling", meaning: "Which fields and particles were imaged" },
  ensemble: { label: "Ensemble", meaning: "Disagreement between the networks" },
  blur: { label: "Blur", meaning: "Doubt about the focus" },
  segmentation: { label: "Segmentation", meaning: "Errors of the outlines" },
  selection: { label: "Selection", meaning: "Which particles count as whole" },
  calibration: { label: "Calibration", meaning: "The pixel size", entered: true },
  edge_position: { label: "Edge position", meaning: "Where the true edge lies", entered: true },
  preparation: { label: "Preparation", meaning: "Spread between stubs", entered: true },
};

export const RULES = {
  weighted: { label: "Weighted", meaning: "Each particle counts by its probability of being fully imaged." },
  thesis: { label: "At least 95 % sure", meaning: "Only particles all but sure to be fully imaged. Leans large." },
  all_visible: { label: "Every visible particle", meaning: "Partly hidden particles count too. Leans small." },
  whole_outline: { label: "With masked particles, whole", meaning: "Masked particles count too, with their hidden parts estimated." },
};

export const TIO2_ONLY = { label: "TiO₂ only", meaning: "For TiO₂ in a matrix of small silica spheres, which are then not counted." };

export const WEIGHT = "A weight is what the counting rule gives a particle, raised to stand for those of its size that the frame cuts.";

/** Whether a particle is counted, or the reason why not. */
export const COUNTING = {
  counted: "Counted",
  image_excluded: "In an excluded image",
  unlike_image: "In a held-out image",
  repeated_image: "In a copy of another image",
  outside_area: "Outside the analysed area",
  excluded_region: "In an excluded region",
  cut_by_frame: "Cut by the frame",
  outside_size_range: "Outside the size range",
  silica: "Silica, not TiO₂",
  masked: "Partly hidden",
  unusable: "Mostly hidden",
  discard: "Badly outlined",
  not_sure_enough: "Not sure enough",
};

export const FAMILIES = { lognormal: "Lognormal", normal: "Normal", weibull: "Weibull" };

export const MEASURAND_OPTIONS = Object.entries(MEASURANDS).map(([name, { label }]) => [name, label]);

export const AXIS_OPTIONS = [["linear", "Linear"], ["log", "Logarithmic"]];

/** The statistics that a measurand has. @param {string} measurand */
export const statisticsOf = (measurand) => Object.keys(STATISTICS).filter((name) => name !== FRACTION || measurand === "feret_min_nm");
