/** The dialogs that give or correct an image's scale and its analysed area. Each resolves to whether it changed. */
import { api } from "../js/api.js";
import { h } from "../js/dom.js";
import { fixed, percent, plural, significant } from "../js/format.js";
import { aside, dialog, field, notice } from "../js/ui.js";
import { Picker } from "./picker.js";

/** @param {{ x_nm: number, y_nm: number }} scale */
export function scaleText({ x_nm: x, y_nm: y }) {
  const sides = new Set([significant(x, 4), significant(y, 4)]);
  return `${[...sides].join(" × ")} nm/px`;
}

/** Nothing is ticked at first: another image may have another magnification. @param {any} image @param {any[]} others */
function otherImages(image, others) {
  const boxes = others.map((other) => h("input", { type: "checkbox", value: other.id }));
  const mayMatch = ({ width, instrument, scale }) =>
    width === image.width && instrument.magnification === image.instrument.magnification && (!scale || scale.x_nm === image.scale?.x_nm);
  const alike = boxes.filter((_, index) => mayMatch(others[index]));
  const all = h("input", { type: "checkbox", onchange: () => alike.forEach((box) => (box.checked = all.checked)) });
  const entry = (other, index) => {
    const facts = [other.instrument.magnification, `${other.width} px wide`, other.scale && scaleText(other.scale)];
    const text = h("span", { class: "truncate" }, other.name, aside(facts.filter(Boolean).join(" · ")));
    return h("label", { class: "check" }, boxes[index], text);
  };
  const element = h(
    "fieldset",
    { class: "others" },
    h("legend", {}, "Give it to other images too"),
    h("p", { class: "muted small" }, "Tick only those taken at the same magnification."),
    alike.length > 1 && h("label", { class: "check" }, all, `All ${plural(alike.length, "image")} of this width with ${image.scale ? "this scale or none" : "no scale"}`),
    h("div", { class: "checklist" }, others.map(entry)),
  );
  return { element, ids: () => boxes.filter((box) => box.checked).map((box) => Number(box.value)) };
}

/** @param {any} image @param {any[]} images All of the sample's. */
export function scaleDialog(image, images) {
  const way = (value, label, checked) => h("label", { class: "check" }, h("input", { type: "radio", name: "way", value, checked }), h("strong", {}, label));
  const ways = { typed: way("typed", "Type the pixel size", true), bar: way("bar", "Draw along the scale bar") };
  const choose = (name) => () => (ways[name].control.checked = true);
  const input = (name, placeholder, of) => h("input", { name, placeholder, autocomplete: "off", autofocus: name === "pixel_size", oninput: choose(of) });
  const drawn = h("span", { role: "status" }, "Drag from one end to the other. Scroll to zoom.");
  const picker = new Picker(image, "bar", () => {
    drawn.textContent = `The line is ${fixed(picker.length, 1)} px long, so each pixel off is ${percent(1 / picker.length, 1)}. Drag its ends to set them exactly.`;
    choose("bar")();
  });
  const candidates = images.filter((other) => other.id !== image.id && other.width);
  const others = otherImages(image, candidates.sort((a, b) => b.needs_scale - a.needs_scale));
  const side = h(
    "div",
    { class: "stack" },
    image.scale && h("p", { class: "muted" }, `Now ${scaleText(image.scale)} (${image.scale.source}).`),
    !image.scale && image.doubt && notice("warn", image.doubt),
    ways.typed,
    h("div", { class: "fields" }, field("Pixel size", input("pixel_size", "such as 2.5 nm", "typed")), field("Height, if not square", input("pixel_size_y", "", "typed"))),
    ways.bar,
    field("Length of the bar, with its unit", input("length", "such as 0.5 µm", "bar"), drawn),
    candidates.length > 0 && others.element,
  );
  const submit = (values) => {
    const byBar = values.way === "bar";
    if (byBar && !picker.points) throw new Error("Draw along the scale bar in the picture first.");
    if (!(byBar ? values.length : values.pixel_size).trim()) throw new Error(byBar ? "Type the length written by the bar." : "Type a pixel size, or draw along the scale bar.");
    const scale = byBar
      ? { bar: { start: picker.points[0], end: picker.points[1], length: values.length } }
      : { pixel_size: values.pixel_size, pixel_size_y: values.pixel_size_y.trim() || null };
    return api.put(`/images/${image.id}/scale`, { ...scale, apply_to: others.ids() });
  };
  const body = h("div", { class: "correction" }, picker.element, side);
  return dialog({ title: `Scale of ${image.name}`, body, confirm: "Set the scale", wide: true, submit });
}

/** @param {any} image */
export function areaDialog(image) {
  const edge = (name, max) => h("input", { type: "number", name, min: 0, max, required: true, value: image.area[name], oninput: draw });
  const edges = { left: edge("left", image.width), top: edge("top", image.height), right: edge("right", image.width), bottom: edge("bottom", image.height) };
  const area = () => Object.fromEntries(Object.entries(edges).map(([name, input]) => [name, Number(input.value)]));
  const picker = new Picker(image, "area", () => {
    const [[x0, y0], [x1, y1]] = picker.points;
    const drawn = { left: Math.min(x0, x1), top: Math.min(y0, y1), right: Math.max(x0, x1), bottom: Math.max(y0, y1) };
    for (const name in edges) edges[name].value = Math.round(drawn[name]);
  });
  function draw() {
    const { left, top, right, bottom } = area();
    picker.set([[left, top], [right, bottom]]);
  }
  draw();
  const side = h(
    "div",
    { class: "stack" },
    h("p", {}, "Only the bright rectangle is analysed. Drag its corners, draw a new one, or type its edges in pixels."),
    h("div", { class: "fields" }, field("Left", edges.left), field("Top", edges.top), field("Right", edges.right), field("Bottom", edges.bottom)),
    h("p", { class: "muted" }, "The image is then analysed again. Your edits are kept."),
  );
  return dialog({
    title: `Analysed area of ${image.name}`,
    body: h("div", { class: "correction" }, picker.element, side),
    confirm: "Set the area",
    wide: true,
    submit: () => api.put(`/images/${image.id}/area`, area()),
  });
}
