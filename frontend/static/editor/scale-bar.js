/** The scale bar over the image. With no scale it counts pixels. */
import { $ } from "../js/dom.js";
import { state } from "./store.js";
import { map, resolution } from "./viewer.js";

const LONGEST_PX = 140;
const UNITS = [[1e6, "mm"], [1e3, "µm"], [0, "nm"]];

map.on("postrender", () => {
  if (!state.image) return;
  const { scale } = state.image;
  const perPixel = resolution() * (scale?.x_nm ?? 1);
  const decade = 10 ** Math.floor(Math.log10(LONGEST_PX * perPixel));
  const length = decade * [5, 2, 1].find((factor) => factor === 1 || factor * decade <= LONGEST_PX * perPixel);
  const [size, unit] = scale ? UNITS.find(([least]) => length >= least) : [1, "px"];
  const text = `${Number((length / (size || 1)).toPrecision(1))} ${unit}`;
  const bar = $("#scale-bar");
  bar.style.width = `${length / perPixel}px`;
  if (bar.textContent !== text) bar.textContent = text;
});
