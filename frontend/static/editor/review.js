/** The guided review: shows the particles most able to move the result, one key each, and then a random audit. */
import { api, coalesced, may } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { sampleId, watchSample } from "../js/sample.js";
import { commandButton } from "./buttons.js";
import { COMMANDS } from "./commands.js";
import { editListeners, editSelection, makeEdit } from "./edits.js";
import { cover, fetchAhead, openImage } from "./images.js";
import { outbox } from "./outbox.js";
import { showEnd, showFailure, showProgress, showReadOnly } from "./review-bar.js";
import { trail } from "./review-trail.js";
import { on, select, selected, state } from "./store.js";
import { preloadTile, zoomTo } from "./viewer.js";
import { start } from "./workspace.js";

/** @typedef {{ image_key: number, id: number, reason: "class" | "outline" | "audit", done: boolean }} Item */

const BATCH = 50;
const DECISIONS = ["confirm", "set_class", "delete"];

/** @type {any} The API's review, which lags a few decisions behind so that no key has to wait for it. */
let review = null;
/** @type {Item | null} */
let current = null;
/** Whether the person chose to go on with the queue after it stopped mattering. */
let persisting = false;
/** An audit that has begun is finished, even if a decision makes the queue matter again. */
let auditing = false;
/** How many edits had been made when `review` was asked for with none unsaved, and how many there are now. */
const edits = { reviewed: 0, made: 0 };
/** @type {Set<string>} */
const decided = new Set();
/** @type {Set<string>} */
const skipped = new Set();

/** @param {Item} item */
const nameOf = (item) => `${item.image_key}/${item.id}`;

/** @param {string} [besides] The name of one to pass over. */
function nextItem(besides) {
  const open = (item) => nameOf(item) !== besides && !item.done && !decided.has(nameOf(item)) && !skipped.has(nameOf(item));
  const queue = review.enough && !persisting ? [] : review.queue;
  const audit = auditing || review.enough || review.remaining <= skipped.size ? review.audit.items : [];
  return (auditing ? [...audit, ...queue] : [...queue, ...audit]).find(open);
}

/** Resolves to whether the item's image is open. @param {Item} item */
async function present(item) {
  current = item;
  auditing = item.reason === "audit";
  showProgress(review, item);
  if (!(await openImage(item.image_key, () => present(item))) || current !== item) return false;
  cover(null);
  select([item.id]);
  zoomTo(selected());
  prepare(nextItem(nameOf(item)));
  return true;
}

/** The queue leaps from image to image, so the next one is fetched while the person looks. @param {Item} [item] */
async function prepare(item) {
  if (!item || item.image_key === state.image?.id) return;
  const [image, changes] = (await fetchAhead(item.image_key)) ?? [];
  const particle = changes?.particles.find(({ id }) => id === item.id);
  if (particle) preloadTile(image, particle.xy);
}

async function advance() {
  const item = nextItem();
  if (item) {
    // Someone may have deleted or split it since the queue was made.
    if ((await present(item)) && !state.particles.has(item.id)) skip();
    return;
  }
  current = null;
  select([]);
  showProgress(review, null);
  showEnd(review, {
    outdated: edits.reviewed < edits.made,
    skipped: skipped.size,
    reviewSkipped: () => (skipped.clear(), advance()),
    goOn: () => ((persisting = true), advance()),
  });
}

function skip() {
  skipped.add(nameOf(current));
  advance();
  refresh();
}

const refresh = coalesced(async () => {
  const known = outbox.entries.length ? edits.reviewed : edits.made;
  try {
    review = await api.get(`/samples/${sampleId}/review`, { limit: BATCH + skipped.size });
    edits.reviewed = known;
  } catch (error) {
    // With a particle on show the queue in hand will do, and the next save asks again.
    if (!current) showFailure(error, refresh);
    return;
  }
  if (!current) return advance();
  showProgress(review, current);
});

editListeners.add(async (edit, saved) => {
  edits.made++;
  if (["undo", "redo"].includes(edit.kind)) return;
  // After a split or a merge, the decision on what came of the particle stands for it.
  const concerns = current?.image_key === state.image.id && (edit.particle_ids?.includes(current.id) || !state.particles.has(current.id));
  const step = { imageId: state.image.id, item: current };
  const decides = concerns && DECISIONS.includes(edit.kind);
  trail.add(step);
  if (decides) {
    decided.add(nameOf(current));
    advance();
  }
  if (await saved) return;
  trail.remove(step);
  if (decides) decided.delete(nameOf(step.item));
  refresh();
});

async function undo() {
  // While an image loads, a second undo would take the same step.
  if (!state.image && current) return;
  const step = trail.last();
  if (step?.item) await present(step.item);
  if (step && !(await openImage(step.imageId))) return;
  trail.remove(step);
  if (step?.item) decided.delete(nameOf(step.item));
  makeEdit({ kind: "undo" });
}

const canUndo = COMMANDS.undo.enabled;
Object.assign(COMMANDS.undo, { run: undo, always: true, enabled: () => trail.last() || (!state.covered && canUndo()) });
// The audit counts a discarded particle as a disagreement, but cannot see a deleted one.
Object.assign(COMMANDS.delete, {
  hint: () => "In a review, this gives the particle the class Discard",
  run: () => editSelection("set_class", { particle_class: "discard" }),
});
COMMANDS.skip = { group: "Class", label: "Skip", keys: ["Q"], icon: "arrow-right", hint: () => "Leave this one undecided", enabled: () => current, run: skip };
COMMANDS.back = {
  group: "Move",
  label: "Back to it",
  keys: ["G"],
  icon: "scan",
  hint: () => "Go back to the particle under review",
  enabled: () => current && !(current.image_key === state.image.id && state.selection.includes(current.id)),
  run: () => present(current),
};
fill(
  $("#review-answers"),
  commandButton("back", "if-enabled"),
  commandButton("confirm", "primary", ["Yes", h("kbd", {}, "Enter")]),
  commandButton("skip", ""),
);

start(() => {
  if (!may("analyst")) return showReadOnly();
  on("saved", refresh);
  watchSample(() => current || refresh());
});
