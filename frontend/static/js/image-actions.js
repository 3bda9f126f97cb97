/** What both the Images page and the editor do to an image. */
import { api } from "./api.js";
import { h } from "./dom.js";
import { refreshSample } from "./sample.js";
import { dialog } from "./ui.js";

/** @param {any} image */
export function analyseAgain({ id, name }) {
  const choice = (value, label) => h("label", { class: "check" }, h("input", { type: "radio", name: "edits", value, checked: value === "keep" }), label);
  return dialog({
    title: `Analyse ${name} again?`,
    body: [choice("keep", "Keep everyone's edits on top of the new outlines"), choice("discard", "Set the edits aside (Undo in the editor brings them back)")],
    confirm: "Analyse again",
    submit: (values) => api.post(`/images/${id}/analyses`, values).then(refreshSample),
  });
}
