/** The OpenLayers map: the micrograph's tiles, and moving about on them. */
import { $ } from "../js/dom.js";
import { coarsestLevel, TILE_PX, tileUrl } from "../js/tiles.js";
import { toast } from "../js/ui.js";
import { buffer, containsXY, createEmpty, extend, getCenter, MouseWheelZoom, OlMap, PinchZoom } from "../vendor/ol.js";
import { Projection, TileGrid, TileImage, TileLayer, View } from "../vendor/ol.js";
import { on, state } from "./store.js";

/** @typedef {import("./store.js").Point} Point */

const MAX_ZOOM = 40;
const MARGIN = [12, 12, 12, 12];

/** The map's y points up and the file's down. This converts either way. @param {number[]} point @returns {Point} */
export const flip = ([x, y]) => [x, -y];

/** @param {number[]} box */
export const flipBox = ([left, top, right, bottom]) => [left, -bottom, right, -top];

const projection = new Projection({ code: "micrograph", units: "pixels" });

/** The open image's layer. */
export let tiles = new TileLayer();

export const map = new OlMap({
  target: $("#map"),
  layers: [tiles],
  controls: [],
  interactions: [new PinchZoom(), new MouseWheelZoom({ duration: 120, timeout: 30 })],
  view: new View({ projection, center: [0, 0], resolution: 1 }),
  moveTolerance: 3,
});

map.on("loadstart", () => ($("#map").ariaBusy = "true"));
map.on("loadend", () => ($("#map").ariaBusy = "false"));

/** The file's pixels per pixel of the screen. */
export const resolution = () => map.getView().getResolution();

export const centre = () => flip(map.getView().getCenter());

export const fitImage = () => map.getView().fit([0, -state.image.height, state.image.width, 0], { padding: MARGIN });

/** @param {number} factor Above 1 zooms in. */
export const zoomBy = (factor) => map.getView().adjustResolution(1 / factor);

/** @param {number} right @param {number} down In pixels of the screen. */
export const panBy = (right, down) => map.getView().adjustCenter([right * resolution(), -down * resolution()]);

/** Show particles with enough around them to judge them by. @param {import("./store.js").Particle[]} particles */
export function zoomTo(particles) {
  if (!particles.length) return;
  const box = particles.reduce((all, particle) => extend(all, particle.box), createEmpty());
  const room = 1.3 * particles.reduce((largest, particle) => Math.max(largest, particle.ecd_px), 20);
  map.getView().fit(flipBox(buffer(box, room)));
}

/** @param {import("./store.js").Particle} particle */
export const centreOn = (particle) => map.getView().setCenter(flip(getCenter(particle.box)));

/** Bring particles into view, unless one of them is there. @param {import("./store.js").Particle[]} particles */
export function reveal(particles) {
  const inView = flipBox(map.getView().calculateExtent());
  if (particles.length && !particles.some(({ box }) => containsXY(inView, ...getCenter(box)))) centreOn(particles[0]);
}

/** Have the browser fetch the full-size tile under a point of any image. @param {any} image @param {number[]} point */
export function preloadTile(image, [x, y]) {
  const [column, row] = [Math.min(x, image.width - 1), Math.min(y, image.height - 1)].map((at) => Math.floor(Math.max(0, at) / TILE_PX));
  new Image().src = tileUrl(image, 0, column, row);
}

function showTiles() {
  const { image } = state;
  const { width, height } = image;
  const top = coarsestLevel(image);
  const extent = [0, -height, width, 0];
  const resolutions = Array.from({ length: top + 1 }, (_, z) => 2 ** (top - z));
  const source = new TileImage({
    projection,
    tileGrid: new TileGrid({ extent, origin: [0, 0], resolutions, tileSize: TILE_PX }),
    tileUrlFunction: ([z, column, row]) => tileUrl(image, top - z, column, row),
    transition: 0,
    zDirection: -1, // The sharper of two levels, as `levelFor` chooses.
  });
  source.on("tileloaderror", () => {
    if (source !== tiles.getSource()) return;
    toast("Part of the image could not be loaded.", { error: true, action: { label: "Try again", run: () => state.image && showTiles() } });
  });
  // A new layer, because one that is reused shows the last image's tiles while its own load. Its class gives it a
  // canvas of its own, so that the contrast filter leaves the outlines alone.
  tiles = new TileLayer({ source, extent, className: "micrograph", preload: 1 });
  // Pixels stay square when enlarged: an edge is judged on the data. Reduced, they are averaged, or noise would sparkle.
  tiles.on("prerender", ({ context, frameState }) => void (context.imageSmoothingEnabled = frameState.viewState.resolution > 0.5));
  map.getLayers().setAt(0, tiles);
}

on("opened", () => {
  const { width, height } = state.image;
  const limits = { minResolution: 1 / MAX_ZOOM, maxResolution: Math.max(width, height, 400) / 200 };
  const extent = [0, -height, width, 0];
  map.setView(new View({ projection, extent, constrainOnlyCenter: true, enableRotation: false, ...limits }));
  map.updateSize();
  fitImage();
  showTiles();
});
