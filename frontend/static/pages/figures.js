/**
 * The charts of one sample. Each names the API's tables that it is drawn from, and turns their columns into a figure.
 * `particles` says which particles lie behind a row of the first table, and `link` where a row leads.
 */
import { token } from "../js/dom.js";
import { fixed, percent, significant, withUnit } from "../js/format.js";
import { samplePage } from "../js/sample.js";
import { FAMILIES, TERMS } from "../js/terms.js";
import { CLASSES, classColour, MEASURANDS, measurandTitle } from "../js/vocabulary.js";
import { band, densitiesFor, densityAxis, distributionAxis, faint, measurandAxis, nanoscale, plain, shortLabel } from "./plot.js";

const DASHES = { lognormal: "dash", normal: "dot", weibull: "dashdot" };
const SYMBOLS = ["diamond", "circle", "square", "triangle-up", "triangle-down", "x"];
const CATEGORIES = { autorange: "reversed", showgrid: false, fixedrange: true };

const rowNumbers = (column) => column.map((_, index) => index);
const isSize = (measurand) => Boolean(MEASURANDS[measurand].unit);
const ofClass = (row) => ({ title: `${CLASSES[row.class].label} particles`, query: { class: row.class } });

/** The best fit is drawn; a click on the legend adds the others. */
const fitTraces = (curves, fits) =>
  fits.family.map((family, index) => ({
    x: curves.x,
    y: curves[family],
    name: FAMILIES[family],
    mode: "lines",
    line: { color: token("bad"), width: 1.5, dash: DASHES[family] },
    visible: fits.best[index] || "legendonly",
    hoverinfo: "skip",
  }));

/** @param {import("./plot.js").Choice} choice */
function distribution([bins, densities, fits], choice) {
  let below = 0;
  const cumulative = { x: [bins.low[0], ...bins.high], share: [0, ...bins.share.map((share) => (below += share))] };
  const [curves, log] = [densitiesFor(densities, choice), choice.axis === "log"];
  // A logarithmic axis has no zero, so a first bin from there starts where the curves do.
  const lows = bins.low.map((low, index) => (log && !low ? Math.min(curves.x[0], bins.high[index] / 2) : low));
  const histogram = {
    type: "bar",
    name: "Histogram",
    x: lows.map((low, index) => (low + bins.high[index]) / 2),
    width: lows.map((low, index) => bins.high[index] - low),
    y: log ? lows.map((low, index) => bins.share[index] / Math.log10(bins.high[index] / low)) : bins.density,
    customdata: rowNumbers(lows),
    hovertext: bins.low.map((low, index) => `${significant(low)} to ${significant(bins.high[index])}<br>${bins.count[index]} counted, ${percent(bins.share[index], 1)}`),
    hoverinfo: "text",
    marker: { color: "#cfd4db", line: { color: "white", width: 1 } },
  };
  const density = { x: curves.x, y: curves.density, name: "Density", mode: "lines", line: { color: token("accent") }, hoverinfo: "skip" };
  return {
    traces: [histogram, band(curves, token("accent")), density, ...fitTraces(curves, fits)],
    x: { ...distributionAxis(choice, [cumulative]), showgrid: false },
    y: densityAxis(choice, [...histogram.y, ...curves.density]),
    layout: { showlegend: true, hovermode: "x", shapes: nanoscale(choice.measurand, curves.x) },
  };
}

/** Horizontal bars of shares, each with its text. */
const shareBars = (labels, shares, texts, color, title) => ({
  traces: [{ type: "bar", orientation: "h", y: labels, x: shares, text: texts, textposition: "outside", cliponaxis: false, marker: { color }, customdata: rowNumbers(labels), hoverinfo: "none" }],
  x: { title, tickformat: ".0%", range: [0, 1.35 * Math.max(...shares)], fixedrange: true },
  y: CATEGORIES,
  layout: { bargap: 0.35 },
});

export const FIGURES = [
  {
    title: "Distribution",
    hint: "Click a bar to see its particles.",
    span: 3,
    tables: ["histogram", "density", "fits"],
    particles: ({ low, high }, { measurand }) => ({
      title: `${MEASURANDS[measurand].label} from ${significant(low)} to ${withUnit(significant(high), MEASURANDS[measurand].unit)}`,
      query: { counted: true, measurand, min: low, max: high },
    }),
    figure: distribution,
  },
  {
    title: "Cumulative curve",
    span: 3,
    tables: ["cumulative", "fits"],
    figure: ([curves, fits], { measurand, weighting, axis }) => ({
      traces: [
        band(curves, token("accent")),
        { x: curves.x, y: curves.share, name: "Measured", mode: "lines", line: { color: token("accent") }, hovertemplate: "%{y:.1%} up to %{x:.4~r}<extra></extra>" },
        ...fitTraces(curves, fits),
      ],
      x: distributionAxis({ measurand, axis }, [curves]),
      y: { title: `Share by ${weighting}`, tickformat: ".0%", range: [0, 1.02], tickvals: [0, 0.1, 0.25, 0.5, 0.75, 0.9, 1] },
      layout: { showlegend: true, shapes: nanoscale(measurand, curves.x) },
    }),
  },
  {
    title: "Share of classes",
    span: 2,
    tables: ["classes"],
    particles: ofClass,
    figure: ([{ class: names, share, count }]) =>
      shareBars(names.map((name) => CLASSES[name].label), share, count.map((number, index) => `${fixed(number)} (${percent(share[index])})`), names.map(classColour), "Share of the detected particles"),
  },
  {
    title: "By class",
    span: 2,
    tables: ["boxes"],
    particles: ofClass,
    figure: ([boxes], choice) => ({
      traces: boxes.class.map((name, index) => {
        const columns = { lowerfence: "low", q1: "q1", median: "median", q3: "q3", upperfence: "high" };
        const quartiles = Object.fromEntries(Object.entries(columns).map(([key, column]) => [key, [boxes[column][index]]]));
        const look = { line: { color: classColour(name), width: 1.5 }, fillcolor: faint(classColour(name)) };
        return { type: "box", orientation: "h", y: [CLASSES[name].label], meta: index, hoverinfo: "x", xhoverformat: ".3~r", ...quartiles, ...look };
      }),
      x: measurandAxis(choice),
      y: CATEGORIES,
    }),
  },
  {
    title: "Budget of the median",
    span: 2,
    tables: ["budget"],
    figure: ([{ term, u, share }], { measurand }) => {
      const texts = u.map((value) => (value == null ? "not evaluated" : withUnit(significant(value, 2), MEASURANDS[measurand].unit)));
      return shareBars(term.map((name) => TERMS[name].label), share.map((value) => value ?? 0), texts, token("accent"), "Share of the variance");
    },
  },
  {
    title: "Size against shape",
    hint: "Up to 5000 particles. Click one to open it.",
    span: 3,
    tables: ["size_shape"],
    link: (row) => samplePage("editor", { image: row.image_key, particle: row.id }),
    figure: ([points], { measurand, axis }) => ({
      traces: Object.entries(CLASSES).map(([name, { label }], place) => {
        const rows = rowNumbers(points.id).filter((index) => points.class[index] === name);
        return {
          name: label,
          mode: "markers",
          x: rows.map((index) => points.size[index]),
          y: rows.map((index) => points.shape[index]),
          customdata: rows,
          hovertext: rows.map((index) => `${plain(points.image[index])} #${points.id[index]}`),
          hoverinfo: "text",
          marker: { color: classColour(name), symbol: SYMBOLS[place], size: points.id.length > 1000 ? 3.5 : 5.5, opacity: 0.7 },
        };
      }),
      x: measurandAxis({ measurand: isSize(measurand) ? measurand : "feret_min_nm", axis }),
      y: { title: measurandTitle(isSize(measurand) ? "aspect_ratio" : measurand) },
      layout: { showlegend: true, legend: { itemsizing: "constant" } },
    }),
  },
  {
    title: "Median of each image",
    hint: "With 95 % intervals. Click a point to open its image.",
    span: 3,
    tables: ["images"],
    link: (row) => samplePage("editor", { image: row.image_key }),
    figure: ([images], choice) => {
      const order = rowNumbers(images.image).sort((a, b) => images.image[a].localeCompare(images.image[b], undefined, { numeric: true }));
      const trace = (odd, name, color, symbol) => {
        const rows = order.filter((index) => Boolean(images.odd[index]) === odd);
        const gap = (column) => rows.map((index) => Math.abs((images[column][index] ?? images.median[index]) - images.median[index]));
        return {
          name,
          mode: "markers",
          x: rows.map((index) => order.indexOf(index) + 1),
          y: rows.map((index) => images.median[index]),
          error_y: { array: gap("high"), arrayminus: gap("low"), color, thickness: 1.2, width: 0 },
          customdata: rows,
          hovertext: rows.map((index) => `${plain(images.image[index])}<br>${significant(images.median[index])}, ${images.counted[index]} counted`),
          hoverinfo: "text",
          marker: { color, symbol, size: odd ? 10 : 7 },
        };
      };
      const named = order.length <= 6 && { tickvals: order.map((_, place) => place + 1), ticktext: order.map((index) => shortLabel(images.image[index], 16)) };
      return {
        traces: [trace(false, "Like the others", token("accent"), "circle"), trace(true, "Stands out", token("bad"), "diamond")],
        x: { title: named ? "" : "Images in name order", showgrid: false, range: [0.4, order.length + 0.6], ...named },
        y: measurandAxis(choice),
        layout: { showlegend: images.odd.some(Boolean) },
      };
    },
  },
];
