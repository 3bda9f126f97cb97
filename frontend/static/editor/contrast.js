/** Black level, white level and gamma of the displayed image. The networks always see the file's own pixels. */
import { $ } from "../js/dom.js";
import { getIntersection } from "../vendor/ol.js";
import { emit, state } from "./store.js";
import { flipBox, map, tiles } from "./viewer.js";

export const PLAIN = Object.freeze({ black: 0, white: 255, gamma: 1 });
export const contrast = { ...PLAIN };

const PROBES = 32;

export const isPlain = () => Object.entries(PLAIN).every(([name, value]) => contrast[name] === value);

/** @param {Partial<typeof contrast>} changes */
export function setContrast(changes) {
  Object.assign(contrast, changes);
  if ("black" in changes) contrast.white = Math.max(contrast.white, contrast.black + 1);
  else contrast.black = Math.min(contrast.black, contrast.white - 1);
  const { black, white, gamma } = contrast;
  const level = (grey) => Math.min(1, Math.max(0, (grey - black) / (white - black))) ** (1 / gamma);
  const table = Array.from({ length: 256 }, (_, grey) => level(grey).toFixed(4)).join(" ");
  for (const channel of $("#levels feComponentTransfer").children) channel.setAttribute("tableValues", table);
  $("#map").classList.toggle("levelled", !isPlain());
  emit("contrast");
}

/** Stretch the greys of the part of the analysed area that is in view. */
export function autoContrast() {
  const { left, top, right, bottom } = state.image.area;
  const [x0, y0, x1, y1] = getIntersection(map.getView().calculateExtent(), flipBox([left, top, right, bottom]));
  const greys = [];
  for (let i = 0.5; i < PROBES; i++) {
    for (let j = 0.5; j < PROBES; j++) {
      const pixel = tiles.getData(map.getPixelFromCoordinate([x0 + ((x1 - x0) * i) / PROBES, y0 + ((y1 - y0) * j) / PROBES]));
      if (pixel) greys.push(pixel[0]);
    }
  }
  if (!greys.length) return;
  greys.sort((a, b) => a - b);
  const [black, white] = [0.005, 0.995].map((share) => greys[Math.floor(share * greys.length)]);
  setContrast({ black: Math.min(black, 254), white });
}
