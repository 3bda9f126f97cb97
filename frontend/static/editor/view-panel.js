/** The side panel of what is shown: colouring, contrast and filters. Also the legend over the image. */
import { $, fill, h } from "../js/dom.js";
import { percent, significant } from "../js/format.js";
import { CLASSES, classLabel } from "../js/vocabulary.js";
import { appearance, colourRange, NO_FILTERS, RAMP, setAppearance, sizeUnit } from "./appearance.js";
import { autoContrast, contrast, PLAIN, setContrast } from "./contrast.js";
import { on, state } from "./store.js";

/** @type {(() => void)[]} Each puts one control in line with the settings, which keys change too. */
const updates = [];

const link = (label, onclick) => h("button", { class: "link", onclick }, label);

function colouring(name, label) {
  const button = h("button", { title: "C steps through these", onclick: () => setAppearance({ colourBy: name }) }, label);
  updates.push(() => (button.ariaPressed = String(appearance.colourBy === name)));
  return button;
}

function slider(name, label, min, max, step) {
  const input = h("input", { type: "range", min, max, step, oninput: () => setContrast({ [name]: input.valueAsNumber }) });
  const figure = h("span", { class: "number", "aria-hidden": true });
  updates.push(() => (input.value = figure.textContent = contrast[name]));
  return h("label", { class: "setting" }, label, input, figure);
}

/** @param {any} label @param {() => boolean} isOn @param {(on: boolean) => object} change */
function checkbox(label, isOn, change) {
  const input = h("input", { type: "checkbox", onchange: () => setAppearance(change(input.checked)) });
  updates.push(() => (input.checked = isOn()));
  return h("label", { class: "check" }, input, label);
}

function classFilter(name) {
  const others = () => appearance.hiddenClasses.filter((other) => other !== name);
  const isOn = () => !appearance.hiddenClasses.includes(name);
  return checkbox(classLabel(name), isOn, (checked) => ({ hiddenClasses: checked ? others() : [...others(), name] }));
}

/** An empty field sets no limit. @param {string} name @param {string} label @param {() => string} unit */
function limit(name, label, unit) {
  const oninput = () => setAppearance({ [name]: input.value ? input.valueAsNumber : NO_FILTERS[name] });
  const [input, after] = [h("input", { type: "number", min: 0, step: "any", placeholder: "any", oninput }), h("span")];
  updates.push(() => {
    if (document.activeElement !== input) input.value = appearance[name] === NO_FILTERS[name] ? "" : appearance[name];
    after.textContent = unit();
  });
  return h("label", { class: "setting limit" }, label, input, after);
}

fill(
  $("#view-panel"),
  h("section", {}, h("h3", {}, "Colour by"), h("div", { class: "choices" }, colouring("class", "Class"), colouring("size", "Size"), colouring("uncertainty", "Uncertainty"))),
  checkbox("Whole outlines of masked particles", () => appearance.wholeOutlines, (wholeOutlines) => ({ wholeOutlines })),
  h(
    "section",
    {},
    h("h3", {}, "Contrast", h("span", { class: "row" }, link("Automatic", () => state.image && autoContrast()), link("Original", () => setContrast(PLAIN)))),
    slider("black", "Black", 0, 254, 1),
    slider("white", "White", 1, 255, 1),
    slider("gamma", "Gamma", 0.3, 3, 0.05),
  ),
  h(
    "section",
    {},
    h("h3", {}, "Show only", link("Show all", () => setAppearance(NO_FILTERS))),
    h("div", { class: "class-filters" }, Object.keys(CLASSES).map(classFilter)),
    limit("minSize", "ECD at least", sizeUnit),
    limit("maxSize", "ECD at most", sizeUnit),
    limit("minUncertainty", "Uncertainty at least", () => "%"),
    limit("minScore", "Score at least", () => ""),
    checkbox("Edited particles only", () => appearance.onlyEdited, (onlyEdited) => ({ onlyEdited })),
  ),
  h("p", { class: "muted small" }, "These settings change what you see, never the result."),
);

function showLegend() {
  const bySize = appearance.colourBy === "size";
  $("#legend").hidden = appearance.colourBy === "class" || !appearance.outlines || !state.image;
  if ($("#legend").hidden) return;
  const ends = colourRange().map((value) => (bySize ? `${significant(value)} ${sizeUnit()}` : percent(value, 1)));
  const ramp = h("span", { class: "ramp" }, RAMP.map((background) => h("span", { style: { background } })));
  fill($("#legend"), h("strong", {}, bySize ? "ECD" : "Uncertainty of the ECD"), ends.length ? [ends[0], ramp, ends[1]] : "not evaluated");
}

on(["appearance", "contrast", "opened", "images"], () => updates.forEach((update) => update()));
on(["appearance", "outlines", "images"], showLegend);
