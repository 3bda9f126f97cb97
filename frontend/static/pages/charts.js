/** A sample's charts, for any measurand. */
import { api, apiUrl, latest } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { sampleId } from "../js/sample.js";
import { select, toast } from "../js/ui.js";
import { chartCard, rowsOf, showNumbers } from "./chart-card.js";
import { download } from "./download.js";
import { FIGURES } from "./figures.js";
import { showGallery } from "./gallery.js";
import { followResult } from "./result-page.js";
import { showState } from "./state.js";
import { MEASURAND_OPTIONS } from "./terms.js";

const TABLES = [...new Set(FIGURES.flatMap((figure) => figure.tables))];

/** The controls' values that `columns`, the API's tables by name, were loaded for. */
let choice;
let columns;

function cardOf({ title, hint, span, tables, figure, particles, link }) {
  const rows = () => rowsOf(columns[tables[0]]);
  const open = (particles || link) && ((row) => (link ? location.assign(link(row)) : showGallery(particles(row, choice), choice.measurand)));
  const csv = (name, decimal_comma) => ({
    label: `${tables.length > 1 ? name[0].toUpperCase() + name.slice(1) : "Numbers"} (CSV${decimal_comma ? " with decimal commas" : ""})`,
    icon: "download",
    run: () => download(apiUrl(`/samples/${sampleId}/charts/${name}.csv`, { ...choice, decimal_comma }), "the numbers"),
  });
  const items = [
    { label: "Show the numbers", icon: "table", run: () => showNumbers(title, rows(), { open }) },
    ...[false, true].flatMap((comma) => ["-", ...tables.map((name) => csv(name, comma))]),
    "-",
  ];
  const card = chartCard({ title, hint, span, items, onClick: open && ((index) => open(rows()[index])) });
  return { element: card.element, draw: () => card.show(rows().length ? figure(tables.map((name) => columns[name]), choice) : null) };
}

const cards = FIGURES.map(cardOf);
const controls = $("#controls");

async function load(signal) {
  const wanted = Object.fromEntries(new FormData(controls));
  const charts = await Promise.all(TABLES.map((name) => api.get(`/samples/${sampleId}/charts/${name}`, wanted, signal)));
  [choice, columns] = [wanted, Object.fromEntries(charts.map((chart) => [chart.name, chart.columns]))];
  showState(null); // plotly measures its element, so the page must be visible.
  for (const card of cards) {
    await card.draw();
    await new Promise((resolve) => setTimeout(resolve)); // Show each chart as it is ready.
  }
}

const reload = latest(load, (error) => {
  if (!columns) throw error;
  toast(`The charts are out of date. ${error.message}`, { error: true, action: { label: "Try again", run: reload } });
});

const query = new URLSearchParams(location.search);
const control = (name, label, options) => h("label", { class: "check" }, label, select({ name, value: query.get(name) }, options));
fill(controls, control("measurand", "Measurand", MEASURAND_OPTIONS), control("weighting", "Distribution by", [["number", "Number"], ["volume", "Volume"]]));
fill($("#charts"), cards.map((card) => card.element));
controls.addEventListener("change", () => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(controls))}`);
  reload();
});
followResult(reload);
