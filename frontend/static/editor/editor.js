/** The editor page. Its address names the image and the particle, so a reload or a shared link comes back to them. */
import { samplePage } from "../js/sample.js";
import { toast } from "../js/ui.js";
import { firstImage, linkedImage, query } from "./first-image.js";
import { fetchAhead, neighbour, openImage, whenSettled } from "./images.js";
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

start(openLinked);
