/** Cards for some of figures.js's charts, drawn from this page's sample. */
import { api, apiUrl } from "../js/api.js";
import { download } from "../js/download.js";
import { sampleId } from "../js/sample.js";
import { measurandTitle } from "../js/vocabulary.js";
import { chartCard, rowsOf, showNumbers } from "./chart-card.js";
import { showGallery } from "./gallery.js";

/** @typedef {import("./plot.js").Choice} Choice */

/** The axis is only a way to draw the same numbers. @param {Choice} choice */
const queryOf = ({ measurand, weighting }) => ({ measurand, weighting });

/** `load` fetches the numbers. `draw` comes once the page is visible, because plotly measures its element. */
export function sampleCharts(figures) {
  /** @type {Choice} What `columns`, the API's tables by name, were loaded for. */
  let choice;
  let columns;

  function cardOf({ title, hint, span, tables, figure, particles, link }) {
    const rows = () => rowsOf(columns[tables[0]]);
    const open = (particles || link) && ((row) => (link ? location.assign(link(row)) : showGallery(particles(row, choice), choice.measurand)));
    const csv = (name, decimal_comma) => ({
      label: `${tables.length > 1 ? name[0].toUpperCase() + name.slice(1) : "Numbers"} (CSV${decimal_comma ? " with decimal commas" : ""})`,
      icon: "download",
      run: () => download(apiUrl(`/samples/${sampleId}/charts/${name}.csv`, { ...queryOf(choice), decimal_comma }), "the numbers"),
    });
    const items = [
      { label: "Show the numbers", icon: "table", run: () => columns && showNumbers(`${title}: ${measurandTitle(choice.measurand)}`, rows(), { open }) },
      ...[false, true].flatMap((comma) => ["-", ...tables.map((name) => csv(name, comma))]),
      "-",
    ];
    const card = chartCard({ title, hint, span, items, onClick: open && ((index) => open(rows()[index])) });
    return { element: card.element, draw: () => card.show(rows().length ? figure(tables.map((name) => columns[name]), choice) : null) };
  }

  const cards = figures.map(cardOf);
  return {
    elements: cards.map((card) => card.element),
    /** @param {Choice} wanted */
    async load(wanted) {
      const names = [...new Set(figures.flatMap((figure) => figure.tables))];
      const charts = await Promise.all(names.map((name) => api.get(`/samples/${sampleId}/charts/${name}`, queryOf(wanted))));
      [choice, columns] = [wanted, Object.fromEntries(charts.map((chart) => [chart.name, chart.columns]))];
    },
    async draw() {
      for (const card of cards) {
        await card.draw();
        await new Promise((resolve) => setTimeout(resolve)); // Show each chart as it is ready.
      }
    },
  };
}
