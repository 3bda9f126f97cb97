/** Puts the viewer, the tools and the panels on the page. The editor and the guided review both start from here. */
import { api, may } from "../js/api.js";
import { watchSample } from "../js/sample.js";
import { errorState } from "../js/ui.js";
import "./history-panel.js";
import "./image-panel.js";
import { cover, coverWithNoImages, firstListing, keepInStep, loadImages, whenSettled } from "./images.js";
import "./keyboard.js";
import "./notices.js";
import { outbox, resume } from "./outbox.js";
import "./painter.js";
import "./particle-panel.js";
import "./scale-bar.js";
import { state } from "./store.js";
import "./tabs.js";
import "./toolbar.js";
import "./view-panel.js";

// So that the first outline drawn does not wait for the networks. If this fails, that edit says why.
whenSettled(() => may("analyst") && state.image.has_outlines && api.post(`/images/${state.image.id}/warm-up`).catch(() => {}));

/** @param {() => any} begin Called once, as soon as the sample has an image. */
export async function start(begin) {
  try {
    await firstListing;
  } catch (error) {
    cover(errorState(error));
    return;
  }
  resume();
  keepInStep(() => outbox.entries.length > 0);
  let begun = false;
  const beginOnce = () => {
    if (begun) return;
    begun = state.images.length > 0;
    (begun ? begin : coverWithNoImages)();
  };
  beginOnce();
  // If this fails the headline says that the server is away, and the list in hand stays good.
  watchSample(() => loadImages().then(beginOnce, () => {}));
}
