/** plotly in the application's look. */
import { h, token } from "../js/dom.js";
import { MEASURANDS } from "../js/vocabulary.js";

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

/** @param {string} measurand @param {string} weighting */
export function densityTitle(measurand, weighting) {
  const { unit } = MEASURANDS[measurand];
  return `Density by ${weighting}${unit && ` (per ${unit})`}`;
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
    ticklabelstandoff: 4,
    ...rest,
  });
  if (!element.data) new ResizeObserver(() => element.offsetWidth && element.data && Plotly.Plots.resize(element)).observe(element);
  const common = {
    font: { family: token("font"), size: 11.5, color: token("muted") },
    margin: { l: 16, r: 16, t: 8, b: 16 },
    uirevision: `${x.title} ${y.title}`, // New numbers on the same axes keep the zoom and the legend's choices.
    showlegend: false,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    hoverlabel: { bgcolor: token("night"), bordercolor: token("night"), font: { family: token("font"), color: "white" } },
    xaxis: axis({ showline: true, ...x }),
    yaxis: axis(y),
  };
  return Plotly.react(element, traces, { ...common, ...layout }, { displayModeBar: false, showTips: false });
}
