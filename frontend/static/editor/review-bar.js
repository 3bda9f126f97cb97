/** What the guided review says: its question, its progress and how it ended. */
import { $, fill, h } from "../js/dom.js";
import { plural } from "../js/format.js";
import { samplePage } from "../js/sample.js";
import { badge, emptyState, errorState, loadingState } from "../js/ui.js";
import { CLASSES, classLabel } from "../js/vocabulary.js";
import { cover } from "./images.js";
import { on, selected } from "./store.js";

const REASONS = {
  class: "Its class could move the median.",
  outline: "Its outline could move the median: correct it first if it is off.",
  audit: "Drawn at random, to check those that the model is sure of.",
};

/** @type {import("./review.js").Item | null} */
let asked = null;

function showQuestion() {
  const particles = selected();
  $("#review-question").hidden = !asked;
  if (!asked) return;
  const name = particles.length === 1 && particles[0].class;
  const meaning = name && h("span", { class: "muted" }, `(${CLASSES[name].meaning.toLowerCase()})`);
  fill($("#review-class"), name ? ["Is it ", classLabel(name), "? ", meaning] : "Select one particle to decide on it.");
  $("#review-reason").textContent = `${REASONS[asked.reason]} Keys 1 to 6 give another class.`;
}
on(["selection", "outlines"], showQuestion);

/** @param {any} review @param {import("./review.js").Item | null} item */
export function showProgress(review, item) {
  const { reviewed, decisions_left: left, enough, audit } = review;
  const auditing = item ? item.reason === "audit" : enough;
  const step = (title, active, value, max, status) =>
    h("div", { "aria-current": active ? "step" : null }, h("strong", {}, title), h("progress", { value, max: max || 1, "aria-label": title }), status);
  const outcomes = { passed: badge("good", "Passed"), failed: badge("bad", "Failed") };
  fill(
    $("#review-steps"),
    step("1. Queue", !auditing, enough ? 1 : reviewed, enough ? 1 : reviewed + left, enough ? badge("good", "Enough") : `${reviewed} done, about ${left} to go`),
    step("2. Audit", auditing, audit.checked, audit.items.length, outcomes[audit.outcome] ?? `${audit.checked} of ${audit.items.length}`),
  );
  $("#review-message").textContent = review.message.text;
  $("#review-message").hidden = !enough;
  $("#review").hidden = false;
  asked = item;
  showQuestion();
}

/** @param {any} review @param {{ outdated: boolean, skipped: number, reviewSkipped: () => void, goOn: () => void }} choices */
export function showEnd({ queue, enough, remaining, message, audit }, { outdated, skipped, reviewSkipped, goOn }) {
  if (outdated || (!enough && remaining > skipped)) {
    cover(loadingState("Weighing your decisions…"));
    return;
  }
  const failed = audit.outcome === "failed";
  const title = failed ? "The audit found more errors than expected" : skipped ? "Only skipped particles are left" : "The review is complete";
  cover(
    emptyState(
      failed ? "triangle-alert" : "circle-check",
      title,
      `${message.text} ${audit.message.text}`,
      h("a", { class: "button primary", href: samplePage("results") }, "See the results"),
      skipped > 0 && h("button", { onclick: reviewSkipped }, `Go back to ${plural(skipped, "skipped particle")}`),
      queue.length > skipped && h("button", { onclick: goOn }, "Go on reviewing"),
    ),
  );
}

export function showReadOnly() {
  const editor = h("a", { class: "button", href: samplePage("editor") }, "See the outlines");
  cover(emptyState("list-checks", "A viewer cannot review", "Each decision changes the result, so it takes an analyst.", editor));
}

/** @param {import("../js/api.js").ApiError} error @param {() => void} retry */
export function showFailure(error, retry) {
  const images = h("a", { class: "button", href: samplePage("images") }, "See the images");
  cover(error.code === "not_ready" ? emptyState("list-checks", "Nothing to review yet", error.message, images) : errorState(error, retry));
}
