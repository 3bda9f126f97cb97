/**
 * The outlines and the selection, each painted on a canvas that OpenLayers slides and scales while the view moves.
 *
 * They are painted straight from the API's arrays, with as many vertices as the zoom can show: a vector layer would
 * rebuild its drawing instructions for thousands of features after every edit.
 */
import { ImageCanvas, ImageLayer, intersects } from "../vendor/ol.js";
import { appearance, colourOf, shown } from "./appearance.js";
import { outbox, unsavedEdits } from "./outbox.js";
import { on, selected, state } from "./store.js";
import { flipBox, map } from "./viewer.js";

/** @typedef {import("./store.js").Particle} Particle */
/** @typedef {(particle: Particle) => void} Trace Makes the particle's outline the current path. */

/** Above this many outlines, lines are one device pixel wide and solid, which a canvas draws many times faster. */
const CROWD = 700;
/** In pixels of the screen. */
const SHORTEST_EDGE = 2;

/**
 * @param {() => Particle[]} particles
 * @param {(context: CanvasRenderingContext2D, particles: Particle[], trace: Trace, thinnest: number) => void} paint
 */
function paintedLayer(particles, paint) {
  const canvas = document.createElement("canvas");
  const canvasFunction = (extent, resolution, pixelRatio, size) => {
    [canvas.width, canvas.height] = size.map(Math.round);
    const context = canvas.getContext("2d");
    context.scale(pixelRatio, pixelRatio);
    context.lineJoin = "round";
    const box = flipBox(extent);
    const trace = ({ xy }) => {
      context.beginPath();
      let [lastX, lastY] = [Infinity, Infinity];
      for (let i = 0; i < xy.length; i += 2) {
        const x = (xy[i] - box[0]) / resolution;
        const y = (xy[i + 1] - box[1]) / resolution;
        if (Math.abs(x - lastX) + Math.abs(y - lastY) >= SHORTEST_EDGE) context.lineTo((lastX = x), (lastY = y));
      }
      context.closePath();
    };
    paint(context, particles().filter((particle) => intersects(particle.box, box)), trace, 1 / pixelRatio);
    return canvas;
  };
  const layer = new ImageLayer({ source: new ImageCanvas({ canvasFunction, ratio: 1.8 }) });
  map.addLayer(layer);
  return layer;
}

/** @param {CanvasRenderingContext2D} context @param {string} colour @param {number} width */
function stroke(context, colour, width) {
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
}

/** The open image's particles that are deleted here but not yet on the server. */
const leaving = () => new Set(unsavedEdits().flatMap((edit) => (edit.kind === "delete" ? edit.particle_ids : [])));

const outlines = paintedLayer(shown, (context, particles, trace, thinnest) => {
  const crowded = particles.length > CROWD;
  const faded = leaving();
  for (const particle of particles) {
    trace(particle);
    context.globalAlpha = faded.has(particle.id) ? 0.25 : 1;
    if (!crowded) {
      // Dashes say "not fully imaged" to those who cannot tell the colours apart.
      context.setLineDash(particle.p_fully_imaged < 0.5 ? [5, 3] : []);
      // A dark casing keeps the line in sight on a grey as light as its colour.
      stroke(context, "#0007", 3);
    }
    stroke(context, colourOf(particle), crowded ? thinnest : 1.75);
    if (!particle.edited) continue;
    context.globalAlpha *= 0.3;
    context.fillStyle = context.strokeStyle;
    context.fill();
  }
});

const selection = paintedLayer(selected, (context, particles, trace, thinnest) => {
  for (const particle of particles) {
    trace(particle);
    const lines = particles.length > CROWD ? [["#fff", thinnest]] : [["#0009", 5], ["#fff", 3.5], [colourOf(particle), 1.25]];
    for (const [colour, width] of lines) stroke(context, colour, width);
  }
});

/** @param {any} layer @param {boolean} visible */
function repaint(layer, visible) {
  layer.setVisible(visible && appearance.outlines);
  layer.getSource().changed();
}

on(["opened", "outlines", "appearance"], () => repaint(outlines, true));
let stuck = false;
on("outbox", () => {
  // As a rule the server answers at once, and one painting is enough.
  if (stuck || outbox.failure) repaint(outlines, true);
  stuck = outbox.failure !== null;
});
on(["outlines", "appearance", "selection"], () => repaint(selection, state.selection.length > 0));
