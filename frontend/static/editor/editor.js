/** The editor page. Its address names the image and the particle, so a reload or a shared link comes back to them. */
import { $, h } from "../js/dom.js";
import { toggleReviewed } from "../js/image-actions.js";
import { samplePage } from "../js/sample.js";
import { action, toast } from "../js/ui.js";
import { commandButton } from "./buttons.js";
import { COMMANDS } from "./commands.js";
import { firstImage, linkedImage, query } from "./first-image.js";
import { fetchAhead, loadImages, neighbour, openImage, whenSettled } from "./images.js";
import { on, select, selected, state } from "./store.js";
import { zoomTo } from "./viewer.js";
import { start } from "./workspace.js";

async function openLinked() {
  const linked = linkedImage();
  if (!(await openImage(firstImage().id, openLinked))) return;
  if (linked) select([Number(query.get("particle"))]);
  zoomTo(selected());
  if (query.has("image") && !linked) toast("That image is no longer in this sample.");
  else if (query.has("particle") && !state.selection.length) toast("That particle is no longer in this image.");
}

let timer;
on(["opened", "selection"], () => {
  // Browsers refuse a flood of changes to the address, as from a key held down.
  clearTimeout(timer);
  timer = setTimeout(() => {
    const particle = state.selection.length === 1 ? state.selection[0] : null;
    if (state.image) history.replaceState(null, "", samplePage("editor", { image: state.image.id, particle }));
  }, 200);
});

whenSettled(() => neighbour(1) && fetchAhead(neighbour(1).id));

// The guided review does without it: that looks at a few particles, and this vouches for them all.
COMMANDS.reviewed = {
  group: "Edit",
  label: "Reviewed",
  keys: ["D"],
  icon: "circle-check",
  edits: true,
  hint: () => "Every particle of this image is outlined and classed rightly, so a model may learn from it",
  enabled: () => state.image.status === "done",
  pressed: () => Boolean(state.image?.reviewed_by),
  run: action(() => toggleReviewed(state.image).then(loadImages)),
};
$("#rail .spacer").before(h("hr", { class: "analyst-only" }), commandButton("reviewed", "quiet"));

start(openLinked);
