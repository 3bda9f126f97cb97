/** The form for a method, be it a saved one or a sample's own. Relative terms are typed as percentages. */
import { api, may } from "../js/api.js";
import { fill, h } from "../js/dom.js";
import { FRACTION, MEASURAND_OPTIONS, RULES, STATISTICS, TIO2_ONLY } from "../js/terms.js";
import { aside, dialog, field, select } from "../js/ui.js";
import { MEASURANDS } from "../js/vocabulary.js";
import { decimalInput, parseDecimal, scaled } from "./decimal.js";

const NUMBERS = {
  size_min_nm: { label: "Smallest min. Feret (nm)", empty: "no limit" },
  size_max_nm: { label: "Largest min. Feret (nm)", empty: "no limit" },
  blur_px: { label: "Blur strength (px)", range: [0, 2], hint: "Doubt about the focus, from 0 to 2." },
  calibration_u_rel: { label: "Calibration (%)", empty: "not evaluated", range: [0.001, 25], hint: "Of the pixel size, from its certificate." },
  edge_position_u_nm: { label: "Edge position (nm)", empty: "not evaluated", range: [0.001, 1000], hint: "Of where the true edge lies in the image." },
  preparation_u_rel: { label: "Preparation (%)", empty: "not evaluated", range: [0.001, 50], hint: "Spread of the median between stubs." },
  minimum_particles: { label: "Particles for a verdict", range: [10, 1e6], hint: "With fewer, it is inconclusive." },
  wanted_precision_rel: { label: "Wanted precision (± %)", range: [0.1, 50], hint: "On the median, at 95 %." },
};

const factorOf = (name) => (name.endsWith("_rel") || name === FRACTION ? 100 : 1);

function limitFields(limit) {
  const statistic = select({ name: "statistic", value: limit?.statistic ?? "d50" }, Object.entries(STATISTICS));
  const measurand = select({ name: "measurand", value: limit?.measurand }, MEASURAND_OPTIONS);
  const end = (name, label) => field(label, decimalInput({ name, placeholder: "none", value: scaled(limit?.[name], factorOf(limit?.statistic ?? "")) }));
  const unit = h("small", { class: "muted" });
  const showUnit = () => {
    const symbol = statistic.value === FRACTION ? "%" : MEASURANDS[measurand.value].unit;
    unit.textContent = `${symbol ? `In ${symbol}. ` : ""}Leave both ends empty for no limit.`;
  };
  showUnit();
  const fields = [field("Statistic", statistic), field("Of", measurand), end("minimum", "At least"), end("maximum", "At most")];
  return [h("div", { class: "fields", onchange: showUnit }, fields), unit];
}

/** @param {any} method The API's Method. */
function methodFields(method) {
  const number = (name) => {
    const { label, empty, hint } = NUMBERS[name];
    return field(label, decimalInput({ name, required: !empty, placeholder: empty, value: scaled(method[name], factorOf(name)) }), hint);
  };
  const numbers = (...names) => h("div", { class: "fields" }, names.map(number));
  const option = (attributes, { label, meaning }) => h("label", { class: "check" }, h("input", attributes), h("span", {}, label, aside(meaning)));
  const rule = ([value, words]) => option({ type: "radio", name: "counting_rule", value, checked: value === method.counting_rule }, words);
  const tio2Only = option({ type: "checkbox", name: "tio2_only", checked: method.tio2_only }, TIO2_ONLY);
  const group = (title, ...content) => h("fieldset", {}, h("legend", {}, title), h("div", { class: "stack" }, content));
  const reference = h("input", { name: "calibration_reference", maxlength: 200, value: method.calibration_reference });
  return h(
    "div",
    { class: "method" },
    group("Counting", Object.entries(RULES).map(rule), tio2Only, numbers("size_min_nm", "size_max_nm")),
    group(
      "Standard uncertainties (k = 1)",
      h("div", { class: "fields" }, number("calibration_u_rel"), field("Calibration reference", reference, "Samples with the same one share its error.")),
      numbers("edge_position_u_nm", "preparation_u_rel"),
      numbers("blur_px"),
    ),
    h("div", { class: "stack" }, group("Verdicts", numbers("minimum_particles", "wanted_precision_rel")), group("Your own limit", limitFields(method.limit))),
  );
}

/** @param {Record<string, string>} values The form's. */
function methodFrom(values) {
  const read = (name, factor) => scaled(parseDecimal(values[name]), 1 / factor);
  const { counting_rule, calibration_reference, measurand, statistic } = values;
  const [minimum, maximum] = ["minimum", "maximum"].map((name) => read(name, factorOf(statistic)));
  if (factorOf(statistic) === 100 && Math.max(minimum, maximum) > 1) throw new Error("A limit on the fraction runs from 0 to 100 %.");
  const limit = minimum == null && maximum == null ? null : { measurand, statistic, minimum, maximum };
  const method = { counting_rule, calibration_reference, limit, tio2_only: "tio2_only" in values };
  for (const [name, { label, empty, range }] of Object.entries(NUMBERS)) {
    // The server checks these too, but in the API's names and with fractions for percentages.
    const typed = read(name, 1);
    if (range && typed != null && (typed < range[0] || typed > range[1])) {
      throw new Error(`${label} runs from ${range.join(" to ")}.${empty ? ` Left empty, it is ${empty}.` : ""}`);
    }
    method[name] = read(name, factorOf(name));
  }
  return method;
}

/** What a viewer gets in place of a form. @param {string} title @param {any} method */
const readOnlyDialog = (title, method) => dialog({ title, wide: true, body: h("fieldset", { disabled: true }, methodFields(method)) });

/** @param {{ id?: number, name: string, method: any }} saved Without an id, a new one is made. */
export function savedMethodDialog({ id, name, method }) {
  if (!may("analyst")) return readOnlyDialog(name, method);
  return dialog({
    title: id ? "Edit the method" : "New method",
    wide: true,
    body: [h("div", { class: "method" }, field("Name", h("input", { name: "name", required: true, value: name }))), methodFields(method)],
    confirm: "Save",
    submit: (values) => {
      const body = { name: values.name, method: methodFrom(values) };
      return id ? api.put(`/methods/${id}`, body) : api.post("/methods", body);
    },
  });
}

/** @param {any} sample */
export async function sampleMethodDialog(sample) {
  if (!may("analyst")) return readOnlyDialog("This sample's method", sample.method);
  const [saved, standard] = await Promise.all([api.get("/methods"), api.get("/methods/default")]);
  const starts = [{ name: `Its present settings${sample.method_name ? ` (${sample.method_name})` : ""}`, method: sample.method }, { name: "Default", method: standard }, ...saved];
  let changed = false;
  const form = h("div", { oninput: () => (changed = true) }, methodFields(sample.method));
  const onchange = () => ((changed = false), fill(form, methodFields(starts[start.value].method)));
  const start = select({ onchange }, starts.map(({ name }, index) => [index, name]));
  const saveAs = field("Also save it for other samples as", h("input", { name: "name", placeholder: "optional name", autocomplete: "off" }));
  const submit = async (values) => {
    const method = methodFrom(values);
    let id = changed ? null : starts[start.value].id;
    if (values.name.trim()) ({ id } = await api.post("/methods", { name: values.name, method }));
    if (id || changed || start.selectedIndex) await api.patch(`/samples/${sample.id}`, id ? { method_id: id } : { method });
  };
  const body = [h("div", { class: "method" }, field("Start from", start), saveAs), form];
  return dialog({ title: "This sample's method", wide: true, body, confirm: "Apply", submit });
}
