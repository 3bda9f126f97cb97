/** The laboratory's saved methods. */
import { api, latest, may } from "../js/api.js";
import { $, fill, h, icon } from "../js/dom.js";
import { MISSING, withUnit } from "../js/format.js";
import { numberCell, numberHead, table } from "../js/table.js";
import { FRACTION, RULES, STATISTICS, TIO2_ONLY } from "../js/terms.js";
import { action, aside, dialog, emptyState, errorState, menu } from "../js/ui.js";
import { MEASURANDS } from "../js/vocabulary.js";
import { scaled } from "./decimal.js";
import { savedMethodDialog } from "./method-form.js";

const edit = (saved) => savedMethodDialog(saved).then((changed) => changed && load());

const remove = ({ id, name }) =>
  dialog({
    title: `Delete “${name}”?`,
    body: h("p", {}, "Samples that use it keep their own copy."),
    confirm: "Delete",
    danger: true,
    submit: () => api.delete(`/methods/${id}`).then(load),
  });

function range(low, high, unit) {
  if (low == null && high == null) return MISSING;
  if (low != null && high != null) return withUnit(`${low} to ${high}`, unit);
  return withUnit(low == null ? `≤ ${high}` : `≥ ${low}`, unit);
}

function limitText({ measurand, statistic, minimum, maximum }) {
  const { label, unit } = MEASURANDS[measurand];
  if (statistic === FRACTION) return `${STATISTICS[statistic]}: ${range(scaled(minimum, 100), scaled(maximum, 100), "%")}`;
  return `${label}, ${STATISTICS[statistic]}: ${range(minimum, maximum, unit)}`;
}

function row(saved) {
  const { name, method } = saved;
  const term = (value, unit) => numberCell(value == null ? h("span", { class: "muted" }, "not evaluated") : withUnit(value, unit));
  const actions = menu(h("button", { class: "quiet square", "aria-label": `Actions for ${name}` }, icon("ellipsis")), [
    { label: "Edit…", icon: "pencil", run: () => edit(saved) },
    { label: "Duplicate…", icon: "copy", run: () => edit({ name: `${name} (copy)`, method }) },
    { label: "Delete…", icon: "trash-2", run: () => remove(saved) },
  ]);
  return h(
    "tr",
    {},
    h("th", { scope: "row", class: "name" }, h("button", { class: "link", onclick: () => edit(saved) }, name), aside(method.calibration_reference)),
    h("td", {}, RULES[method.counting_rule].label, method.tio2_only && aside(TIO2_ONLY.label)),
    h("td", {}, range(method.size_min_nm, method.size_max_nm, "nm")),
    term(method.blur_px, "px"),
    term(scaled(method.calibration_u_rel, 100), "%"),
    term(method.edge_position_u_nm, "nm"),
    term(scaled(method.preparation_u_rel, 100), "%"),
    h("td", {}, method.limit ? limitText(method.limit) : MISSING),
    numberCell(may("analyst") && actions),
  );
}

const load = latest(
  async (signal) => {
    const methods = await api.get("/methods", {}, signal);
    const heads = ["Method", "Counting rule", "Size range", ...["Blur", "Calibration", "Edge position", "Preparation"].map(numberHead), "Own limit", ""];
    const invitation = "A method holds the counting rule, the size range and your laboratory's calibration and other budget terms. Save one and apply it to any sample.";
    fill($("#methods"), methods.length ? table(heads, methods.map(row)) : emptyState("sliders-horizontal", "No saved method", invitation));
  },
  (error) => fill($("#methods"), errorState(error, load)),
);

$("#new").addEventListener("click", action(async () => edit({ name: "", method: await api.get("/methods/default") })));
load();
