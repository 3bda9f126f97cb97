/** A small plot of the probability density of one particle's size. */
import { h, svg } from "../js/dom.js";
import { estimateTexts } from "../js/format.js";
import { MEASURANDS } from "../js/vocabulary.js";

const [WIDTH, HEIGHT] = [280, 56];

/**
 * @param {{ measurand: string, unit: string, value: number, u: number, interval_95: number[], x: number[],
 *   density: number[] }} estimate
 */
export function densityPlot(estimate) {
  const { measurand, unit, value, interval_95: interval, x, density: y } = estimate;
  const { label, short = label } = MEASURANDS[measurand];
  const peak = Math.max(...y);
  const across = (size) => (WIDTH * (size - x[0])) / (x.at(-1) - x[0]);
  const under = (low, high) => {
    const points = x.flatMap((size, i) => (size >= low && size <= high ? [[across(size), HEIGHT - ((HEIGHT - 2) * y[i]) / peak]] : []));
    return points.length ? [[points[0][0], HEIGHT], ...points, [points.at(-1)[0], HEIGHT]].join(" ") : "";
  };
  const title = `${short}: where the true value lies`;
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": title },
    svg("polygon", { class: "interval", points: under(interval[0], interval[1]) }),
    svg("polygon", { points: under(-Infinity, Infinity) }),
    svg("path", { d: `M${across(value)},0V${HEIGHT}` }),
  );
  const caption = h("figcaption", {}, `Dashed: measured. 95 %: ${estimateTexts(estimate, unit).interval}`);
  return h("figure", { class: "density" }, h("h3", {}, title), plot, caption);
}
