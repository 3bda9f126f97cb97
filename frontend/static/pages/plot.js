/** plotly in the application's look. */
import { h, token } from "../js/dom.js";
import { MEASURANDS, measurandTitle } from "../js/vocabulary.js";

const BULK = 0.995;

// It defines `Plotly`. It is large, so it loads while the page fetches its numbers, and tables do not wait for it.
const library = new Promise((onload, reject) => {
  const onerror = () => reject(new Error("The charts' library did not load. Reload the page."));
  document.head.append(h("script", { src: new URL("../vendor/plotly.js", import.meta.url), onload, onerror }));
});

/** plotly reads a part of HTML in every label, so a user's words go through this. @param {string} text */
export const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** A name short enough for a tick or a legend, keeping the end, where serial numbers are. @param {string} name */
export function shortLabel(name, most = 22) {
  const letters = [...name];
  return plain(letters.length > most ? [...letters.slice(0, most / 2 - 1), "…", ...letters.slice(-most / 2)].join("") : name);
}

/** @param {string} colour Six hexadecimal digits after a "#". */
export const faint = (colour) => `${colour}30`;

/** A curve's 95 % band, from the columns `x`, `low` and `high`. */
export const band = ({ x, low, high }, colour, more) => ({
  x: [...x, ...x.toReversed()],
  y: [...high, ...low.toReversed()],
  mode: "lines",
  fill: "toself",
  fillcolor: faint(colour),
  line: { width: 0 },
  hoverinfo: "skip",
  name: "95 % band",
  ...more,
});

/** @typedef {{ measurand: string, weighting: string, axis: "linear" | "log" }} Choice What the user wants drawn. */

/** @param {Choice} choice */
export const measurandAxis = ({ measurand, axis }) => ({ title: measurandTitle(measurand), type: axis, ...(axis === "log" && { exponentformat: "SI" }) });

/**
 * The axis of a distribution. A few outsize particles would squeeze it into a corner, so then
 * `bulk` is the range that its card opens on.
 * @param {Choice} choice
 * @param {{ x: number[], share: number[] }[]} curves Cumulative.
 */
export function distributionAxis(choice, curves) {
  const axis = measurandAxis(choice);
  const [first, last] = [Math.min(...curves.map(({ x }) => x[0])), Math.max(...curves.map(({ x }) => x.at(-1)))];
  const bulkEnd = Math.max(...curves.map(({ x, share }) => x[share.findIndex((below) => below >= BULK)] ?? last));
  const end = bulkEnd + 0.2 * (bulkEnd - first);
  if (choice.axis === "log" || end - first > 0.75 * (last - first)) return axis;
  return { ...axis, bulk: [first, end] };
}

/**
 * With few images the band can be many times higher than the curve, and is then cut off.
 * @param {Choice} choice
 * @param {number[]} heights Of what must stay in view.
 */
export function densityAxis({ measurand, weighting, axis }, heights) {
  const unit = axis === "log" ? "decade" : MEASURANDS[measurand].unit;
  return { title: `Density by ${weighting}${unit && ` (per ${unit})`}`, rangemode: "tozero", autorangeoptions: { clipmax: 1.8 * Math.max(0, ...heights) } };
}

/** The API's densities, made per decade for a logarithmic axis so that areas are still shares. @param {Choice} choice */
export function densitiesFor({ x, ...densities }, { axis }) {
  const convert = (values) => values.map((value, index) => value && value * (axis === "log" ? x[index] * Math.LN10 : 1));
  return { x, ...Object.fromEntries(Object.entries(densities).map(([name, values]) => [name, convert(values)])) };
}

/** A dotted vertical line at the limit of the nanoscale. It does not stretch the axis to reach it. */
export function nanoscale(measurand, xs) {
  if (measurand !== "feret_min_nm" || !xs.some((x) => x < 100) || !xs.some((x) => x > 100)) return [];
  const label = { text: " 100 nm", textangle: 0, textposition: "end", xanchor: "left", yanchor: "top", font: { size: 11, color: token("muted") } };
  return [{ type: "line", x0: 100, x1: 100, yref: "paper", y0: 0, y1: 1, line: { color: token("muted"), width: 1, dash: "dot" }, label }];
}

/** @typedef {{ traces: object[], x?: object, y?: object, layout?: object }} Figure `x` and `y` are axes, with `title` a string. */

/** @param {HTMLElement} element @param {Figure} figure */
export async function plot(element, { traces, x = {}, y = {}, layout }) {
  await Promise.all([library, document.fonts.ready]);
  const axis = ({ title, ...rest }) => ({
    title: { text: title, standoff: 8, font: { size: 12 } },
    gridcolor: token("sunken"),
    linecolor: token("line-strong"),
    zeroline: false,
    automargin: true,
    exponentformat: "power",
    minorloglabels: "complete",
    ticklabelstandoff: 4,
    ...rest,
  });
  if (!element.data) new ResizeObserver(() => element.offsetWidth && element.data && Plotly.Plots.resize(element)).observe(element);
  const common = {
    font: { family: token("font"), size: 11.5, color: token("muted") },
    margin: { l: 16, r: 16, t: 8, b: 16 },
    separators: ".\u202f",
    uirevision: [x.title, x.type, !x.range, y.title, y.type].join(), // New numbers on the same axes keep the zoom and the legend's choices.
    showlegend: false,
    hoverlabel: { bgcolor: token("night"), bordercolor: token("night"), font: { family: token("font"), color: "white" } },
    xaxis: axis({ showline: true, ...x }),
    yaxis: axis(y),
  };
  const legend = { orientation: "h", x: 0, y: 1, yanchor: "bottom", ...layout?.legend };
  return Plotly.react(element, traces, { ...common, ...layout, legend }, { displayModeBar: false, showTips: false });
}
