/** Whether edits are saved, and anything that keeps the open image or its outlines out of sight or out of the result. */
import { may } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { plural } from "../js/format.js";
import { acceptImage, analyseAgain, unlikeReason } from "../js/image-actions.js";
import { samplePage } from "../js/sample.js";
import { badge, dialog, notice } from "../js/ui.js";
import { NO_FILTERS, setAppearance, shown } from "./appearance.js";
import { makeEdit } from "./edits.js";
import { discard, flush, outbox } from "./outbox.js";
import { on, state } from "./store.js";
import { editName } from "./wording.js";

const button = (label, onclick) => h("button", { class: "analyst-only", onclick }, label);

function offerToDiscard() {
  const [entry] = outbox.entries;
  dialog({
    title: "Discard the oldest unsaved edit?",
    body: h("p", {}, `“${editName(entry.edit.kind)}” will not be sent again. The edits after it are kept.`),
    confirm: "Discard",
    danger: true,
    submit: () => outbox.entries.includes(entry) && (discard(entry), flush()),
  });
}

/** @typedef {[import("../js/ui.js").Tone, string, ...Node[]]} Notice */

/** @returns {Notice | null} */
function unsaved() {
  const { entries, failure, durable } = outbox;
  if (!failure) return null;
  const safety = durable ? "Kept in this browser and retried until saved." : "Keep this page open while it retries.";
  const text = `${plural(entries.length, "edit")} not saved. ${failure.message} ${safety}`;
  return ["bad", text, button("Retry now", flush), button("Discard…", offerToDiscard)];
}

/** @returns {Notice | null} */
function imageState() {
  const { id, status, error, has_outlines, needs_scale, doubt } = state.image;
  if (!state.images.some((image) => image.id === id)) return ["bad", "This image has been removed from the sample."];
  if (state.imageExcluded) {
    return ["warn", "This image is left out of the result.", button("Include it", () => makeEdit({ kind: "include_image" }))];
  }
  if (status === "failed") return ["bad", `The analysis failed. ${error}`, button("Analyse again", () => analyseAgain(state.image))];
  if (status === "cancelled") return ["warn", "The analysis was cancelled.", button("Analyse again", () => analyseAgain(state.image))];
  if (!has_outlines) return ["info", "This image is being analysed. Its outlines will appear here."];
  if (state.image.held_out) {
    const choices = [button("Accept…", () => acceptImage(state.image)), button("Exclude it", () => makeEdit({ kind: "exclude_image" }))];
    return ["warn", `This image is held out of the result. ${unlikeReason(state.image)}`, ...choices];
  }
  if (needs_scale) {
    const link = h("a", { class: "button analyst-only", href: samplePage("images", { scale: id }) }, "Set the scale");
    return ["warn", `This image has no scale, so it is left out of the result. ${doubt ?? ""}`, link];
  }
  if (!state.particles.size) return ["info", `There is no outline on this image. ${may("analyst") ? "To add one, press A and click a particle." : ""}`];
  return null;
}

/** Redrawing an unchanged notice would have it read out again and take the focus from its buttons. */
function put(element, /** @type {Notice | null} */ content) {
  const made = content && notice(...content);
  if (element.innerHTML !== (made?.outerHTML ?? "")) fill(element, made);
}

on("outbox", () => {
  const { entries, failure } = outbox;
  const idle = may("analyst") ? ["", "Saved", "check"] : ["", "Read only"];
  const [tone, text, symbol] = failure ? ["bad", "Not saved"] : entries.length ? ["", "Saving…", "spinner"] : idle;
  fill($("#save-status"), badge(tone, text, symbol));
  put($("#unsaved"), unsaved());
});

on(["images", "outlines"], () => put($("#image-notice"), state.image && imageState()));

$("#filtered").addEventListener("click", () => setAppearance(NO_FILTERS));
on(["outlines", "appearance"], () => {
  const hidden = state.particles.size - shown().length;
  $("#count").textContent = plural(state.particles.size, "particle");
  $("#filtered").hidden = !hidden;
  $("#filtered").textContent = `Show ${hidden} filtered out`;
});
