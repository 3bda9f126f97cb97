/** Everything that a key or a button does. The keyboard, the buttons and the help sheet are all built from this table. */
import { may } from "../js/api.js";
import { CLASSES } from "../js/vocabulary.js";
import { appearance, setAppearance, shown } from "./appearance.js";
import { autoContrast, isPlain, PLAIN, setContrast } from "./contrast.js";
import { editSelection, makeEdit } from "./edits.js";
import { showHelp } from "./help.js";
import { neighbour, openImage } from "./images.js";
import { unsavedEdits } from "./outbox.js";
import { cancelGesture, click, dropCorner, finishCorners, hasCorners, movePointer } from "./pointer.js";
import { isSilica, select, selected, state } from "./store.js";
import { currentTool, RADII, setToolbox, toolbox, TOOLS } from "./tools.js";
import { centre, centreOn, fitImage, panBy, zoomBy, zoomTo } from "./viewer.js";
import { editName } from "./wording.js";

/**
 * @typedef {object} Command
 * @property {string} label
 * @property {string[]} keys The first is the one shown. Of commands that share a key, the first enabled one runs.
 * @property {() => void} run
 * @property {string} group Its heading in the help sheet.
 * @property {string} [icon]
 * @property {() => string} [hint]
 * @property {() => any} [enabled] Besides an image being in sight.
 * @property {() => boolean} [pressed]
 * @property {boolean} [repeats] Whether holding the key runs it again.
 * @property {boolean} [always] Whether it works with no image in sight.
 * @property {boolean} [edits] Whether it can change the result, which a viewer may not.
 */

const COLOURINGS = ["class", "size", "uncertainty"];
const PAN_PX = 20;

const some = () => state.selection.length > 0;

/** @param {string} group @param {Record<string, Omit<Command, "group">>} commands */
const grouped = (group, commands) =>
  Object.fromEntries(Object.entries(commands).map(([name, command]) => [name, { group, ...command }]));

/** @param {number} step */
function stepParticle(step) {
  const particles = shown().toSorted((a, b) => a.id - b.id);
  const index = particles.indexOf(selected().at(-1));
  const particle = particles.at(index < 0 ? Math.min(step, 0) : (index + step) % particles.length);
  select([particle.id]);
  centreOn(particle);
}

/** @param {number} step */
const stepRadius = (step) => setToolbox({ radius: RADII[RADII.indexOf(toolbox.radius) + step] ?? toolbox.radius });

/** @param {string} way @param {number} right @param {number} down */
const panning = (way, right, down) => ({
  label: `Pan ${way.toLowerCase()}`,
  keys: [`Arrow${way}`],
  repeats: true,
  run: () => (panBy(right * PAN_PX, down * PAN_PX), movePointer(centre())),
});

/** @param {"undo" | "redo"} kind @param {string[]} keys */
const stepping = (kind, keys) => ({
  label: editName(kind),
  keys,
  icon: `${kind}-2`,
  edits: true,
  hint: () => (state[kind] ? `${editName(kind)}: ${editName(state[kind]).toLowerCase()}` : `Nothing to ${kind}`),
  enabled: () => state[kind] || unsavedEdits().length,
  run: () => makeEdit({ kind }),
});

const tools = Object.entries(TOOLS).map(([name, { label, key, icon, hint, harmless }]) => [
  name,
  { label, icon, keys: [key], edits: !harmless, hint: () => hint, pressed: () => toolbox.name === name, run: () => setToolbox({ name }) },
]);

const classes = Object.entries(CLASSES).map(([name, { label, meaning }], index) => [
  name,
  { label, keys: [`${index + 1}`], edits: true, hint: () => meaning, enabled: some, run: () => editSelection("set_class", { particle_class: name }) },
]);

/** @type {Record<string, Command>} */
export const COMMANDS = {
  ...grouped("Tools", Object.fromEntries(tools)),
  ...grouped("While drawing", {
    finish: { label: "Finish the polygon or cut", keys: ["Enter"], edits: true, enabled: hasCorners, run: finishCorners },
    dropCorner: { label: "Take back a corner", keys: ["Backspace", "Ctrl+Z"], enabled: hasCorners, run: dropCorner },
    cancel: { label: "Cancel", keys: ["Escape"], enabled: () => state.drawing, run: cancelGesture },
    thinner: { label: "Smaller brush", keys: ["["], icon: "minus", edits: true, repeats: true, enabled: () => currentTool().round, run: () => stepRadius(-1) },
    thicker: { label: "Larger brush", keys: ["]"], icon: "plus", edits: true, repeats: true, enabled: () => currentTool().round, run: () => stepRadius(1) },
    tap: { label: "Click at the crosshair", keys: ["T"], run: () => click(centre(), { keyboard: true }) },
    tapMore: { label: "Shift-click at the crosshair", keys: ["Shift+T"], run: () => click(centre(), { shiftKey: true }) },
  }),
  ...grouped("Class", {
    ...Object.fromEntries(classes),
    confirm: {
      label: "Confirm class",
      keys: ["Enter"],
      icon: "check",
      edits: true,
      hint: () => "Keep the class that is shown, as your decision",
      enabled: some,
      run: () => editSelection("confirm"),
    },
    material: {
      label: "Silica or TiO₂",
      keys: ["U"],
      edits: true,
      hint: () => "Silica is not counted if the method says TiO₂ only",
      enabled: some,
      run: () => editSelection("set_material", { material: selected().every(isSilica) ? "tio2" : "silica" }),
    },
  }),
  ...grouped("Edit", {
    merge: {
      label: "Merge",
      keys: ["M"],
      icon: "merge",
      edits: true,
      hint: () => "Join two or more selected particles that touch",
      enabled: () => state.selection.length > 1,
      run: () => editSelection("merge"),
    },
    delete: {
      label: "Delete",
      keys: ["Delete", "Backspace"],
      icon: "trash-2",
      edits: true,
      hint: () => "Remove the selected particles",
      enabled: some,
      run: () => editSelection("delete"),
    },
    restore: {
      label: "Restore",
      keys: ["R"],
      icon: "rotate-ccw",
      edits: true,
      hint: () => "Bring back the model's own outline, class and score",
      enabled: () => selected().some((particle) => particle.edited || particle.reviewed),
      run: () => editSelection("restore"),
    },
    undo: stepping("undo", ["Ctrl+Z"]),
    redo: stepping("redo", ["Ctrl+Y", "Ctrl+Shift+Z"]),
    selectAll: { label: "Select all that are shown", keys: ["Ctrl+A"], run: () => select(shown().map((particle) => particle.id)) },
    selectNone: { label: "Select none", keys: ["Escape"], enabled: some, run: () => select([]) },
  }),
  ...grouped("Move", {
    previousImage: { label: "Previous image", keys: ["PageUp", "J"], icon: "chevron-left", enabled: () => neighbour(-1), run: () => openImage(neighbour(-1).id) },
    nextImage: { label: "Next image", keys: ["PageDown", "K"], icon: "chevron-right", enabled: () => neighbour(1), run: () => openImage(neighbour(1).id) },
    previousParticle: { label: "Previous particle", keys: [","], icon: "chevron-left", repeats: true, enabled: () => shown().length, run: () => stepParticle(-1) },
    nextParticle: { label: "Next particle", keys: ["."], icon: "chevron-right", repeats: true, enabled: () => shown().length, run: () => stepParticle(1) },
    left: panning("Left", -1, 0),
    right: panning("Right", 1, 0),
    up: panning("Up", 0, -1),
    down: panning("Down", 0, 1),
  }),
  ...grouped("View", {
    zoomIn: { label: "Zoom in", keys: ["+", "="], icon: "zoom-in", repeats: true, run: () => zoomBy(1.5) },
    zoomOut: { label: "Zoom out", keys: ["-"], icon: "zoom-out", repeats: true, run: () => zoomBy(1 / 1.5) },
    fit: { label: "Whole image", keys: ["0"], icon: "image", run: fitImage },
    zoomToSelection: { label: "Zoom to the selection", keys: ["Z"], icon: "scan", enabled: some, run: () => zoomTo(selected()) },
    hideOutlines: {
      label: "Hide or show outlines",
      keys: ["H"],
      icon: "eye-off",
      pressed: () => !appearance.outlines,
      run: () => setAppearance({ outlines: !appearance.outlines }),
    },
    wholeOutlines: { label: "Hide or show whole outlines", keys: ["W"], run: () => setAppearance({ wholeOutlines: !appearance.wholeOutlines }) },
    recolour: {
      label: "Colour by class, size, uncertainty",
      keys: ["C"],
      run: () => setAppearance({ colourBy: COLOURINGS[(COLOURINGS.indexOf(appearance.colourBy) + 1) % COLOURINGS.length] }),
    },
    contrast: {
      label: "Automatic or original contrast",
      keys: ["I"],
      icon: "contrast",
      pressed: () => !isPlain(),
      run: () => (isPlain() ? autoContrast() : setContrast(PLAIN)),
    },
    help: { label: "Help", keys: ["?"], icon: "keyboard", always: true, run: () => showHelp(Object.values(COMMANDS).filter(isAllowed)) },
  }),
};

/** @param {Command} command */
const isAllowed = (command) => !command.edits || may("analyst");

/** @param {Command} command */
export const isEnabled = (command) =>
  Boolean(isAllowed(command) && (command.always || (state.image && !state.covered)) && (!command.enabled || command.enabled()));
