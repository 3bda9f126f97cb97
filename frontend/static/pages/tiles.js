/** A micrograph as the API's tiles, for an element of the image's shape. */
import { apiUrl } from "../js/api.js";
import { h } from "../js/dom.js";

const TILE_PX = 512;

/** The coarsest level that is sharp at a zoom. @param {any} image @param {number} zoom CSS pixels for one of the file's. */
export function levelFor({ width, height }, zoom) {
  const coarsest = Math.ceil(Math.log2(Math.max(width, height) / TILE_PX));
  return Math.max(0, Math.min(coarsest, Math.floor(-Math.log2(zoom * devicePixelRatio))));
}

/** @param {any} image @param {number} level */
export function tilesOf({ id, width, height, checksum, area }, level) {
  // The contrast depends on the area. With these in its address a tile can be cached for good.
  const v = [checksum, area.left, area.top, area.right, area.bottom].join("-");
  const span = TILE_PX * 2 ** level;
  const [across, down] = [(100 * span) / width, (100 * span) / height];
  const tiles = [];
  for (let row = 0; row * span < height; row++) {
    for (let col = 0; col * span < width; col++) {
      const style = { left: `${col * across}%`, top: `${row * down}%`, width: `${across}%`, height: `${down}%` };
      tiles.push(h("img", { class: "tile", loading: "lazy", alt: "", style, src: apiUrl(`/images/${id}/tiles/${level}/${col}/${row}.png`, { v }) }));
    }
  }
  return tiles;
}
