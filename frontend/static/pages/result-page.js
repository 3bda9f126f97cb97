/** What Results and Charts share: they follow the sample, and say why when there is nothing to show. */
import { coalesced } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { plural } from "../js/format.js";
import { refreshHeadline, samplePage, watchSample } from "../js/sample.js";
import { emptyState, errorState, loadingState, notice } from "../js/ui.js";
import { showState } from "./state.js";

const imagesLink = (style = "") => h("a", { class: `button ${style}`, href: samplePage("images") }, "Go to the images");

/** @param {number} measured How many images are in the result. One that was stopped after its first pass is. */
function gaps({ status, image_counts: counts }, measured) {
  const lost = Math.min(counts.failed + counts.cancelled + counts.refused, counts.total - measured - counts.needs_scale);
  const missing = [counts.needs_scale && `${plural(counts.needs_scale, "image")} with no scale`, lost > 0 && `${plural(lost, "file")} that could not be analysed`];
  return [
    status === "running" && notice("info", "The analysis is still running, so these numbers are provisional."),
    missing.some(Boolean) && notice("warn", `Left out of this result: ${missing.filter(Boolean).join(" and ")}.`, imagesLink()),
  ];
}

/**
 * Call `load` whenever the result may have changed, and `draw` once it is on show. Returns a function that does so now.
 * The page has `#result`, hidden at first, `#gaps` and `#state`.
 * @param {(sample: any) => Promise<void>} load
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
      await load(sample);
      fill($("#gaps"), gaps(sample, headline?.images ?? 0));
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
