/** What Results and Charts share: they follow the sample, and say why when there is nothing to show. */
import { api, coalesced } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { plural } from "../js/format.js";
import { acceptImage, unlikeReason } from "../js/image-actions.js";
import { refreshHeadline, sampleId, samplePage, watchSample } from "../js/sample.js";
import { emptyState, errorState, loadingState, notice } from "../js/ui.js";
import { showState } from "./state.js";

const MOST_NAMED = 3;

const imagesLink = (style = "") => h("a", { class: `button ${style}`, href: samplePage("images") }, "Go to the images");

/** @param {any} image */
const heldOutNotice = (image) =>
  notice(
    "warn",
    [h("strong", {}, image.name), ` is held out of this result. ${unlikeReason(image)}`],
    h("a", { class: "button", href: samplePage("editor", { image: image.id }) }, "Check the outlines"),
    h("button", { class: "analyst-only", onclick: () => acceptImage(image) }, "Accept…"),
  );

/** What the result lacks. @param {any} sample @param {any[]} images */
function gaps({ status }, images) {
  const wanted = images.filter((image) => !image.excluded);
  const unscaled = wanted.filter((image) => image.needs_scale).length;
  // One that was stopped after its first pass is in the result.
  const lost = wanted.filter((image) => ["failed", "cancelled", "refused"].includes(image.status) && !image.has_outlines && !image.needs_scale).length;
  const heldOut = wanted.filter((image) => image.held_out);
  const named = heldOut.length <= MOST_NAMED ? heldOut : [];
  const missing = [
    unscaled && `${plural(unscaled, "image")} with no scale`,
    lost && `${plural(lost, "file")} that could not be analysed`,
    heldOut.length > named.length && `${plural(heldOut.length, "image")} unlike those that the model learned from`,
  ].filter(Boolean);
  return [
    status === "running" && notice("info", "The analysis is still running, so these numbers are provisional."),
    missing.length > 0 && notice("warn", `Left out of this result: ${missing.join("; ")}.`, imagesLink()),
    named.map(heldOutNotice),
  ];
}

/**
 * Call `load` whenever the result may have changed, and `draw` once it is on show. Returns a function that does so now.
 * The page has `#result`, hidden at first, `#gaps` and `#state`.
 * @param {(sample: any, images: Promise<any[]>) => Promise<void>} load
 * @param {() => Promise<void>} draw
 */
export function followResult(load, draw) {
  let sample;
  const update = coalesced(async () => {
    const headline = await refreshHeadline();
    if (headline && !headline.images) {
      const awaited = sample.status === "running" && sample.image_counts.needs_scale < sample.image_counts.total;
      return showState(awaited ? loadingState("The first image is being analysed…") : emptyState("images", "No result yet", headline.reason, imagesLink("primary")));
    }
    try {
      const listing = api.get(`/samples/${sampleId}/images`);
      const [images] = await Promise.all([listing, load(sample, listing)]);
      fill($("#gaps"), gaps(sample, images));
      showState(null);
      await draw();
    } catch (error) {
      showState(errorState(error, update));
    }
  });
  watchSample((changed) => {
    sample = changed;
    update();
  });
  return update;
}
