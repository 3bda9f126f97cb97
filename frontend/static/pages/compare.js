/** Samples or lots side by side. The first one chosen is the reference. */
import { api, apiUrl, latest, pageUrl } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { estimateTexts, MISSING, plural } from "../js/format.js";
import { numberCell, numberHead, refill, table } from "../js/table.js";
import { AXIS_OPTIONS, MEASURAND_OPTIONS } from "../js/terms.js";
import { aside, badge, emptyState, errorState, loadingState, select } from "../js/ui.js";
import { measurandTitle } from "../js/vocabulary.js";
import { chartCard, rowsOf, showNumbers } from "./chart-card.js";
import { band, densitiesFor, densityAxis, distributionAxis, nanoscale, shortLabel } from "./plot.js";
import { showState } from "./state.js";

// Okabe and Ito's colours; the dashes tell the curves apart in grey too.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"];
const DASHES = ["solid", "dash", "dot", "dashdot", "longdash", "longdashdot"];
const LISTED = 50;
const OUTCOMES = {
  different: ["warn", "Different", "git-compare-arrows"],
  not_different: ["", "No difference shown"],
  too_few: ["", "Too few particles"],
};

const query = new URLSearchParams(location.search);
const measurand = select({ value: query.get("measurand"), onchange: () => compare() }, MEASURAND_OPTIONS);
const axis = select({ value: query.get("axis"), onchange: () => compare() }, AXIS_OPTIONS);
let chosen = [];
let found = { items: [], total: 0 };
/** The samples on show, each with its `density` and `cumulative` columns. */
let shown = [];

const lotOf = (sample) => sample.lot && aside(`Lot ${sample.lot}`);

/** Lots of one powder often share its name. */
const nameWithLot = ({ name, lot }) => (lot ? `${name}, lot ${lot}` : name);

function choose(samples) {
  chosen = samples;
  showCandidates();
  compare();
}

function showCandidates() {
  const isChosen = (sample) => chosen.some(({ id }) => id === sample.id);
  const entry = (sample) => {
    const checked = isChosen(sample);
    const measured = sample.headline?.d50 || !sample.headline_current;
    const onchange = () => choose(checked ? chosen.filter(({ id }) => id !== sample.id) : [...chosen, sample]);
    const box = h("input", { type: "checkbox", "data-key": sample.id, checked, disabled: !checked && (!measured || chosen.length === COLOURS.length), onchange });
    return h("label", { class: "check" }, box, h("span", { class: "truncate", title: sample.name }, sample.name, lotOf(sample), !measured && aside("No result yet")));
  };
  const samples = [...chosen.filter((sample) => !found.items.some(({ id }) => id === sample.id)), ...found.items];
  const remark = (found.total > LISTED && "Search to find older samples.") || (!found.total && "No sample found.");
  refill($("#candidates"), samples.map(entry), remark && h("p", { class: "muted small" }, remark));
}

const search = latest(
  async (signal) => {
    found = await api.get("/samples", { q: $("#search").value.trim(), limit: LISTED }, signal);
    showCandidates();
  },
  (error) => fill($("#candidates"), errorState(error, search)),
);

/** What could make a difference that is not the powder's. */
function warnings({ status, image_counts: counts, method }, reference) {
  const differs = (...names) => names.some((name) => method[name] !== reference.method[name]);
  return [
    status === "running" && "Provisional: its analysis is still running",
    counts.needs_scale > 0 && `Without ${plural(counts.needs_scale, "image")} with no scale`,
    counts.held_out > 0 && `Without ${plural(counts.held_out, "held-out image")}`,
    differs("counting_rule", "tio2_only") && "Not the reference's counting rule",
    differs("size_min_nm", "size_max_nm") && "Not the reference's size range",
  ].map((text) => text && h("div", { class: "small reason" }, text));
}

function differences(comparisons) {
  const { unit, first } = comparisons[0];
  const estimate = (value) => {
    const texts = estimateTexts(value, unit);
    return [numberCell(h("strong", {}, texts.value)), numberCell(texts.interval)];
  };
  const row = (sample, index) => {
    const comparison = comparisons[index - 1];
    const swatch = h("span", { class: "swatch", style: { background: COLOURS[index] } });
    const link = h("a", { href: pageUrl(`samples/${sample.id}/results`) }, sample.name);
    const name = h("th", { scope: "row", class: "name" }, h("div", { class: "row" }, swatch, h("div", {}, link, lotOf(sample), warnings(sample, shown[0]))));
    if (!comparison) return h("tr", {}, name, estimate(first), numberCell(MISSING), numberCell(MISSING), h("td", {}, badge("info", "Reference", null)), h("td"));
    const calibration = aside(comparison.shared_calibration ? "The shared calibration cancels" : "No shared calibration");
    const promote = h("button", { class: "link", onclick: () => choose([sample, ...chosen.filter(({ id }) => id !== sample.id)]) }, "Make reference");
    const outcome = h("td", { title: comparison.message.text }, badge(...OUTCOMES[comparison.outcome]), calibration);
    return h("tr", {}, name, estimate(comparison.second), estimate(comparison.difference), outcome, numberCell(promote));
  };
  return table(["Sample", ...["Median", "95 % interval", "Difference", "95 % interval"].map(numberHead), "Outcome", ""], shown.map(row));
}

/** One chart of every sample's table `name`. `yAxis` and `convert` are called as `densityAxis` and `densitiesFor` are. */
function overlay({ name, column, title, yAxis, convert = (columns) => columns }) {
  const rows = () => shown.flatMap((sample) => rowsOf(sample[name]).map((row) => ({ sample: nameWithLot(sample), x: row.x, [column]: row[column], low: row.low, high: row.high })));
  const files = () => shown.map((sample) => h("a", { href: apiUrl(`/samples/${sample.id}/charts/${name}.csv`, { measurand: measurand.value }), download: true }, `${nameWithLot(sample)} (CSV)`));
  const items = [{ label: "Show or download the numbers", icon: "table", run: () => showNumbers(`${title}: ${measurandTitle(measurand.value)}`, rows(), { files: files() }) }];
  const card = chartCard({ title, hint: "With 95 % bands.", span: 3, items });
  const bandOf = (curve, index) => band(curve, COLOURS[index], { legendgroup: `${index}`, showlegend: false });
  const lineOf = (curve, index) => {
    const line = { color: COLOURS[index], dash: DASHES[index] };
    return { x: curve.x, y: curve[column], name: shortLabel(nameWithLot(shown[index]), 30), legendgroup: `${index}`, mode: "lines", line };
  };
  const draw = () => {
    const choice = { measurand: measurand.value, weighting: "number", axis: axis.value };
    const curves = shown.map((sample) => convert(sample[name], choice));
    const layout = { showlegend: true, shapes: nanoscale(measurand.value, curves.flatMap(({ x }) => x)) };
    const x = { ...distributionAxis(choice, shown.map((sample) => sample.cumulative)), hoverformat: ".4~r" };
    return card.show({ traces: [...curves.map(bandOf), ...curves.map(lineOf)], x, y: yAxis(choice, curves.flatMap((curve) => curve[column])), layout });
  };
  return { element: card.element, draw };
}

const overlays = [
  overlay({ name: "density", column: "density", title: "Distributions", yAxis: densityAxis, convert: densitiesFor }),
  overlay({ name: "cumulative", column: "share", title: "Cumulative curves", yAxis: () => ({ title: "Share by number", tickformat: ".0%", range: [0, 1.02] }) }),
];

const compare = latest(
  async (signal) => {
    history.replaceState(null, "", pageUrl("compare", { sample: chosen.map(({ id }) => id), measurand: measurand.value, axis: axis.value }));
    const title = chosen.length ? "Choose one more sample" : "Choose two samples or more";
    if (chosen.length < 2) return showState(emptyState("git-compare-arrows", title, `Their curves are overlaid, and each median is set against that of the first one chosen. Up to ${COLOURS.length} at a time.`));
    if ($("#result").hidden) showState(loadingState("Comparing…"));
    const get = (path, more) => api.get(path, { measurand: measurand.value, ...more }, signal);
    const withCurves = async ({ id }) => {
      const curves = ["density", "cumulative"].map((name) => get(`/samples/${id}/charts/${name}`));
      const [sample, density, cumulative] = await Promise.all([api.get(`/samples/${id}`, {}, signal), ...curves]);
      return { ...sample, density: density.columns, cumulative: cumulative.columns };
    };
    const pairs = chosen.slice(1).map(({ id }) => get("/compare", { first: chosen[0].id, second: id }));
    const [samples, comparisons] = await Promise.all([Promise.all(chosen.map(withCurves)), Promise.all(pairs)]);
    shown = samples;
    fill($("#differences"), differences(comparisons));
    showState(null);
    await Promise.all(overlays.map(({ draw }) => draw()));
  },
  (error) => showState(errorState(error, compare)),
);

fill($("#measurand"), measurand);
fill($("#axis"), axis);
fill($("#charts"), overlays.map(({ element }) => element));
$("#search").addEventListener("input", search);
search();
const linked = [...new Set(query.getAll("sample").map(Number))].slice(0, COLOURS.length);
Promise.all(linked.map((id) => api.get(`/samples/${id}`))).then(choose, (error) => showState(errorState(error)));
