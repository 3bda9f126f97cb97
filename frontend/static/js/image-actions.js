/** What several of a sample's pages do to an image. */
import { api } from "./api.js";
import { h } from "./dom.js";
import { plural } from "./format.js";
import { refreshSample } from "./sample.js";
import { dialog, notice } from "./ui.js";

/** @param {any} image */
export function analyseAgain({ id, name, reviewed_by: reviewer }) {
  const choice = (value, label) => h("label", { class: "check" }, h("input", { type: "radio", name: "edits", value, checked: value === "keep" }), label);
  return dialog({
    title: `Analyse ${name} again?`,
    body: [
      choice("keep", "Keep everyone's edits on top of the new outlines"),
      choice("discard", "Set the edits aside (Undo in the editor brings them back)"),
      reviewer && notice("warn", "Its outlines may change, so it will no longer be marked as reviewed."),
    ],
    confirm: "Analyse again",
    submit: (values) => api.post(`/images/${id}/analyses`, values).then(refreshSample),
  });
}

/** What is wrong with an image that is unlike the training data, as a sentence. @param {any} image */
export const unlikeReason = (image) => `${image.unlike_reason}, so its outlines may be wrong.`;

/** @param {any} image One that is held out of the result. */
export const acceptImage = (image) =>
  dialog({
    title: `Accept ${image.name}?`,
    body: [
      h("p", {}, unlikeReason(image)),
      h("p", {}, `Accept it only if you have looked at its ${plural(image.particle_count, "outline")} and they are right. It then counts in the result, and the report says so.`),
    ],
    confirm: "Accept",
    submit: () => api.put(`/images/${image.id}/accepted`).then(refreshSample),
  });

/** @param {any} image */
export const holdImageOut = ({ id }) => api.delete(`/images/${id}/accepted`).then(refreshSample);

/** Mark an image as reviewed, or take the mark off. @param {any} image */
export const toggleReviewed = ({ id, reviewed_by: reviewer }) => api[reviewer ? "delete" : "put"](`/images/${id}/reviewed`).then(refreshSample);
