/** Making an edit, and what is selected afterwards. */
import { toast } from "../js/ui.js";
import { save } from "./outbox.js";
import { select, selected, state } from "./store.js";
import { reveal } from "./viewer.js";

const MAKES_PARTICLES = ["add_at", "add_in_box", "draw", "split", "merge"];
const RESHAPES = ["reshape", "brush", "erase"];

/** @type {Set<(edit: import("./store.js").Edit, answer: Promise<any>) => void>} Told of each edit as it is made. */
export const editListeners = new Set();

/** @param {import("./store.js").Edit} edit */
export async function makeEdit(edit) {
  if (!state.image?.has_outlines && !edit.kind.endsWith("_image")) {
    toast("This image can be edited once it has been outlined.");
    return;
  }
  // Until the new particle arrives, a class key must not land on the one that was selected before.
  const isNew = MAKES_PARTICLES.includes(edit.kind) || (edit.kind === "brush" && !edit.particle_id);
  if (isNew || edit.kind === "delete") select([]);
  const { image, selection } = state;
  const saved = save(edit);
  for (const listener of editListeners) listener(edit, saved);
  const answer = await saved;
  if (!answer?.particle_ids.length || state.image?.id !== image.id) return;
  // An undo must not happen out of sight, even if it took away what was selected.
  const stepped = ["undo", "redo"].includes(edit.kind);
  if (state.selection === selection || (stepped && !state.selection.length)) select(answer.particle_ids);
  if (stepped) reveal(selected());
  const discarded = (id) => state.particles.get(id)?.class === "discard";
  if ((isNew || RESHAPES.includes(edit.kind)) && answer.particle_ids.some(discarded)) {
    toast("The model classes this outline as Discard, so it hardly counts. If it is right, give it a class with 1 to 5.");
  }
}

/** @param {string} kind @param {Record<string, any>} [fields] */
export const editSelection = (kind, fields) => makeEdit({ kind, particle_ids: state.selection, ...fields });
