/** The image that the editor opens on. The page runs this first, so that the server works while the scripts load. */
import { fetchAhead, fetchOverview, firstListing } from "./images.js";
import { state } from "./store.js";

export const query = new URLSearchParams(location.search);

export const linkedImage = () => state.images.find((image) => image.id === Number(query.get("image")));

export const firstImage = () => linkedImage() ?? state.images.find((image) => image.has_outlines) ?? state.images[0];

function fetchFirst() {
  if (!firstImage()) return;
  fetchAhead(firstImage().id);
  fetchOverview(firstImage());
}

// A failure is shown by the workspace, which waits for the same list.
firstListing.then(fetchFirst, () => {});
