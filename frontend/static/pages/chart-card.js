/** A chart in its card, with its numbers as a table and as files. */
import { fill, h, icon } from "../js/dom.js";
import { fixed, MISSING, significant } from "../js/format.js";
import { numberCell, numberHead, pager, refill, table } from "../js/table.js";
import { dialog, emptyState, menu } from "../js/ui.js";
import { plot } from "./plot.js";

const PAGE_SIZE = 200;

/** The rows of the API's Chart. @param {Record<string, any[]>} columns */
export const rowsOf = (columns) =>
  (Object.values(columns)[0] ?? []).map((_, index) => Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[index]])));

/**
 * The chart for a keyboard or a screen reader.
 * @param {string} title
 * @param {Record<string, any>[]} rows
 * @param {{ open?: (row: any) => void, files?: Element[] }} extras `open` is what a click on a row's mark does.
 */
export function showNumbers(title, rows, { open, files }) {
  const names = Object.keys(rows[0] ?? {}).filter((name) => name !== "image_key");
  const numeric = new Set(names.filter((name) => rows.some((row) => typeof row[name] === "number")));
  const cell = (row, name) => {
    const value = row[name];
    if (numeric.has(name)) return numberCell(Number.isInteger(value) ? fixed(value) : significant(value, 4));
    return h("td", {}, typeof value === "boolean" ? (value ? "yes" : "no") : (value ?? MISSING));
  };
  const opener = (row) => numberCell(h("button", { type: "button", class: "link", onclick: () => open(row) }, "Show"));
  const heads = names.map((name) => (numeric.has(name) ? numberHead(name) : name)).concat(open ? [""] : []);
  const line = (row) => h("tr", {}, names.map((name) => cell(row, name)), open && opener(row));
  const numbers = h("div", { class: "numbers" });
  const show = (offset) => {
    const paging = rows.length > PAGE_SIZE && pager({ offset, limit: PAGE_SIZE, total: rows.length }, show);
    refill(numbers, table(heads, rows.slice(offset, offset + PAGE_SIZE).map(line)), paging);
  };
  show(0);
  return dialog({ title, wide: true, body: [files && h("div", { class: "row wrap controls" }, files), numbers] });
}

/**
 * @param {{ title: string, hint?: string, span: number, items: any[], onClick?: (row: number) => void }} options
 *   `items` go in the card's menu. A trace names a mark's row in `customdata`, or its only row in `meta`.
 */
export function chartCard({ title, hint, span, items, onClick }) {
  const chart = h("div", { class: "chart", role: "img", "aria-label": title });
  const empty = h("div", { class: "chart", hidden: true });
  const picture = { label: "Picture (PNG)", icon: "image", run: () => chart.data && Plotly.downloadImage(chart, { format: "png", scale: 3, filename: title }) };
  const opener = h("button", { class: "quiet square", "aria-label": `Numbers and downloads: ${title}`, title: "Numbers and downloads" }, icon("download"));
  let draw;
  const largest = h("input", { type: "checkbox", onchange: () => draw() });
  const largestLabel = h("label", { class: "check small tight", title: "The largest 0.5 % stretch the axis", hidden: true }, largest, "Show the largest");
  const header = h("header", {}, h("h2", {}, title), hint && h("span", { class: "muted small truncate" }, hint), largestLabel, menu(opener, [...items, picture]));
  let listening = false;

  /** @param {import("./plot.js").Figure | null} figure */
  async function show(figure) {
    [chart.hidden, empty.hidden] = [!figure, Boolean(figure)];
    largestLabel.hidden = !figure?.x?.bulk;
    if (!figure) return fill(empty, emptyState("chart-column", "Too few particles", "Add images to draw this chart."));
    const { bulk, ...x } = figure.x ?? {};
    draw = () => plot(chart, { ...figure, x: bulk && !largest.checked ? { ...x, range: [...bulk] } : x });
    await draw();
    if (listening || !onClick) return;
    listening = true;
    chart.on("plotly_click", ({ points: [point] }) => onClick(point.customdata ?? point.data.meta));
    chart.on("plotly_hover", () => chart.classList.add("pointing"));
    chart.on("plotly_unhover", () => chart.classList.remove("pointing"));
  }

  return { element: h("section", { class: `card span-${span}` }, header, chart, empty), show };
}
