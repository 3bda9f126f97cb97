/** How the outlines and the selection look. */
import { boundingExtent } from "../vendor/ol.js";
import { appearance, colourOf, shown } from "./appearance.js";
import { canvasLayer } from "./canvas-layer.js";
import { unsavedEdits } from "./outbox.js";
import { on, selected, state } from "./store.js";

/** It keeps a line in sight on a grey as light as the line's colour. */
const CASING = "#0008";
/** Not white, which is the colour of a particle's own rim. */
const SELECTED = "#fff23d";
const WHOLE_DASH = [4, 4];

/** @type {Set<number>} The open image's particles that are deleted here but not yet on the server. */
let leaving = new Set();

/** They are painted first, so that only their hidden parts show as dashes. @param {import("./store.js").Particle[]} particles */
const wholesOf = (particles) => (appearance.wholeOutlines ? particles.flatMap((particle) => particle.whole ?? []) : []);

const repaintOutlines = canvasLayer(
  () => (appearance.outlines ? [...wholesOf(shown()), ...shown()] : []),
  (shape, crowded) => {
    const particle = shape.of ?? shape;
    const [colour, alpha] = [colourOf(particle), leaving.has(particle.id) ? 0.25 : 1];
    if (shape.of) return { lines: crowded ? [[colour, 0]] : [[CASING, 2.5], [colour, 1.5]], dash: WHOLE_DASH, alpha };
    // A thinner line says "not fully imaged" to those who cannot tell the colours apart.
    const width = particle.p_fully_imaged < 0.5 ? 1.25 : 2;
    return { lines: crowded ? [[colour, 0]] : [[CASING, width + 1.25], [colour, width]], fill: particle.edited ? colour : undefined, alpha };
  },
);

/** The model's own outline of the one selected particle, if a person has changed it. */
function modelOutlines() {
  const { outline, model_outline: original } = state.details ?? {};
  return original && String(original) !== String(outline) ? [{ xy: original.flat(), box: boundingExtent(original) }] : [];
}

const repaintSelection = canvasLayer(
  () => (appearance.outlines ? [...modelOutlines(), ...(state.selection.length === 1 ? wholesOf(selected()) : []), ...selected()] : []),
  (shape, crowded) => {
    if (shape.of) return { lines: [[CASING, 3.5], [SELECTED, 1.75]], dash: WHOLE_DASH };
    if (!shape.id) return { lines: [[CASING, 3], ["#fff", 1.5]], dash: [2, 3] };
    return { lines: crowded ? [[SELECTED, 0]] : [[CASING, 4], [SELECTED, 2]], marked: state.selection.length === 1 };
  },
);

on(["opened", "outlines", "appearance"], repaintOutlines);
on(["outlines", "appearance", "selection", "details"], repaintSelection);
on(["opened", "outbox"], () => {
  const before = leaving;
  leaving = new Set(unsavedEdits().flatMap((edit) => (edit.kind === "delete" ? edit.particle_ids : [])));
  if (before.size || leaving.size) repaintOutlines();
});
