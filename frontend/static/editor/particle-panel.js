/** The side panel of the selection: class, probabilities, score, sizes with their uncertainty, and density. */
import { may } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { fixed, MISSING, percent, plural, plusMinus, significant, withUnit } from "../js/format.js";
import { watchSample } from "../js/sample.js";
import { COUNTING, WEIGHT } from "../js/terms.js";
import { badge, notice } from "../js/ui.js";
import { CLASSES, classLabel, MEASURANDS } from "../js/vocabulary.js";
import { commandButton } from "./buttons.js";
import { densityPlot } from "./density.js";
import { detailsRequest, loadDetails } from "./details.js";
import { editSelection } from "./edits.js";
import { isSilica, on, selected, state } from "./store.js";

const title = h("h2");
const badges = h("span", { class: "row" });
const caption = h("span");
const counting = h("p", { id: "counting", class: "muted small", title: WEIGHT });
const idle = h("p", { class: "muted" }, "Click a particle to see its class, its sizes and their uncertainty.");

const classRows = Object.keys(CLASSES).map((name, index) => {
  const [share, figure] = [h("span", { class: "share" }), h("span", { class: "number" })];
  const button = commandButton(name, "quiet class-row", [share, h("kbd", { class: "analyst-only" }, index + 1), classLabel(name), figure]);
  return { name, button, share, figure };
});

/** The selection that the score field was filled for: its change arrives after a click has selected something else. */
let scored = [];
const score = h("input", {
  type: "number",
  min: 0,
  max: 1,
  step: "any",
  required: true,
  disabled: !may("analyst"),
  onfocus: () => (scored = state.selection),
  onchange: () => score.reportValidity() && editSelection("set_score", { particle_ids: scored, score: score.valueAsNumber }),
  onkeydown: ({ key }) => key === "Enter" && score.validity.valid && setTimeout(() => $("#map").focus()),
});
const scoreField = h("label", { class: "check", title: "The detector's confidence, from 0 to 1" }, "Score", score);
const controls = h("div", { class: "row" }, scoreField, h("span", { class: "spacer" }), commandButton("confirm", "analyst-only", ["Confirm", h("kbd", {}, "Enter")]));

/** Few samples hold silica, so the material is shown only where it matters. */
let tio2Only = false;
const [material, otherMaterial] = [h("span", { class: "spacer" }), h("span")];
const materialRow = h("div", { id: "material", class: "row" }, material, commandButton("material", "analyst-only", [otherMaterial, h("kbd", {}, "U")]));

const sizeRows = Object.entries(MEASURANDS).map(([name, { label, short = label }]) => {
  const figure = h("span", { class: "number" });
  const attributes = { class: "quiet size-row", title: `${label}: show its density`, onclick: () => loadDetails(name) };
  return { name, figure, button: h("button", attributes, h("span", {}, short), figure) };
});
const whole = h("p", { id: "whole", class: "muted small", title: "Of the dashed outline, whose hidden parts are inferred" });
const plot = h("div");
const sizes = h(
  "section",
  { id: "sizes" },
  h("h3", {}, "Size", h("span", {}, "± standard uncertainty")),
  sizeRows.map((row) => row.button),
  whole,
  plot,
);

fill(
  $("#particle-panel"),
  h("header", { class: "row" }, title, badges, h("span", { class: "spacer" }), commandButton("previousParticle"), commandButton("nextParticle")),
  counting,
  h("section", { id: "classes" }, h("h3", {}, "Class", caption), classRows.map((row) => row.button)),
  controls,
  materialRow,
  idle,
  sizes,
);

/** One particle's probabilities, or else the count of each class. @param {import("./store.js").Particle[]} particles */
function showClasses(particles) {
  const single = particles.length === 1;
  const counted = particles.length ? particles : [...state.particles.values()];
  caption.textContent = single ? `${percent(particles[0].p_fully_imaged)} sure to be fully imaged` : particles.length ? "in the selection" : "in this image";
  for (const { name, button, share, figure } of classRows) {
    const count = counted.reduce((sum, particle) => sum + Number(particle.class === name), 0);
    const fraction = single ? state.details?.probabilities[name] : count / counted.length;
    share.style.width = `${100 * (fraction || 0)}%`;
    figure.textContent = single ? percent(fraction ?? null) : fixed(count);
    button.ariaPressed = String(particles.length > 0 && count === particles.length);
  }
}

/** @param {import("./store.js").Particle[]} particles */
function showMaterial(particles) {
  const silica = particles.filter(isSilica).length;
  materialRow.hidden = !particles.length || !(tio2Only || silica);
  material.textContent = silica === particles.length ? "Silica" : silica ? `${fixed(silica)} of them silica` : "TiO₂";
  otherMaterial.textContent = silica === particles.length ? "Mark as TiO₂" : "Mark as silica";
}

function showSizes() {
  const { details } = state;
  const { measurand, failure } = detailsRequest;
  const unitOf = (name) => MEASURANDS[name].unit.replace("nm", details.unit);
  for (const { name, button, figure } of sizeRows) {
    const size = details?.sizes[name];
    figure.textContent = size ? plusMinus(size.value, size.u, unitOf(name)) : MISSING;
    button.ariaPressed = String(name === measurand);
  }
  whole.hidden = !details?.whole_outline || details.measured_whole;
  if (!whole.hidden) whole.textContent = `Whole: min. Feret ${withUnit(significant(details.whole_feret_min_nm), details.unit)}, ECD ${withUnit(significant(details.whole_ecd_nm), details.unit)}`;
  if (failure) fill(plot, notice("bad", failure.message, h("button", { onclick: () => loadDetails() }, "Retry")));
  else if (!details) fill(plot);
  else if (details.density?.x.length) fill(plot, densityPlot(details.density));
  else fill(plot, h("p", { class: "muted small" }, details.density ? "The uncertainty of this outline has not been evaluated yet." : "The density needs the image's scale."));
}

/** @param {{ status: string, weight: number, measured_whole: boolean }} details */
const countingText = ({ status, weight, measured_whole: asWhole }) =>
  weight > 0 ? `Counted${asWhole ? " at its whole outline" : ""}, with weight ${fixed(weight, 2)}` : `Not counted: ${COUNTING[status].replace(/^./, (first) => first.toLowerCase())}`;

function show() {
  const particles = selected();
  const [first] = particles;
  const single = particles.length === 1;
  title.textContent = single ? `Particle ${first.id}` : first ? plural(particles.length, "particle") : "No selection";
  const mark = single && (first.edited ? "Edited" : first.reviewed && "Confirmed");
  fill(badges, mark && badge("info", mark, null));
  counting.textContent = state.details ? countingText(state.details) : "";
  showClasses(particles);
  showMaterial(particles);
  if (document.activeElement !== score) {
    score.value = first && particles.every((particle) => particle.score === first.score) ? first.score.toFixed(2) : "";
  }
  [controls.hidden, idle.hidden, sizes.hidden] = [!first, Boolean(first), !single];
  if (single) showSizes();
}

on(["selection", "outlines", "details"], show);
watchSample(({ method }) => ((tio2Only = method.tio2_only), show()));
show();
