/** A micrograph as the API's tiles. Level 0 is full size, and each further level halves it. */
import { apiUrl } from "./api.js";
import { h } from "./dom.js";

export const TILE_PX = 512;

/** The level that one tile holds. @param {any} image */
export const coarsestLevel = ({ width, height }) => Math.max(0, Math.ceil(Math.log2(Math.max(width, height) / TILE_PX)));

/** The coarsest level that is sharp at a zoom. @param {any} image @param {number} zoom CSS pixels for one of the file's. */
export const levelFor = (image, zoom) => Math.max(0, Math.min(coarsestLevel(image), Math.floor(-Math.log2(zoom * devicePixelRatio))));

/** The greys depend on the file and on its analysed area, so `v` names both and the browser may keep the tile. */
export const tileUrl = ({ id, checksum, area }, level, column, row) =>
  apiUrl(`/images/${id}/tiles/${level}/${column}/${row}.png`, { v: [checksum.slice(0, 16), area.left, area.top, area.right, area.bottom].join("-") });

/** A level's tiles, placed for an element of the image's shape. @param {any} image @param {number} level @param {"lazy" | "eager"} [loading] */
export function tilesOf(image, level, loading = "lazy") {
  const span = TILE_PX * 2 ** level;
  const [across, down] = [(100 * span) / image.width, (100 * span) / image.height];
  const tiles = [];
  for (let row = 0; row * span < image.height; row++) {
    for (let column = 0; column * span < image.width; column++) {
      const style = { left: `${column * across}%`, top: `${row * down}%`, width: `${across}%`, height: `${down}%` };
      tiles.push(h("img", { class: "tile", loading, alt: "", style, src: tileUrl(image, level, column, row) }));
    }
  }
  return tiles;
}
