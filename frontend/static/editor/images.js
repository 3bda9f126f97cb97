/** Opening the sample's images, and keeping the open one in step with the server. */
import { api } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { sampleId, samplePage } from "../js/sample.js";
import { coarsestLevel, levelFor, tilesOf } from "../js/tiles.js";
import { emptyState, errorState, loadingState, toast } from "../js/ui.js";
import { applyChanges, emit, on, select, state } from "./store.js";

const POLL_MS = 2000;
const SETTLED_MS = 1000;

let opening = new AbortController();
/** @type {{ id: number, answer: Promise<any[] | null> } | null} */
let ahead = null;

/** Hide the image behind a loading, empty or error state, or show it again with null. @param {Node | null} content */
export function cover(content) {
  fill($("#cover"), content);
  $("#cover").hidden = !content;
  state.covered = Boolean(content);
  emit("cover");
}

export function coverWithNoImages() {
  const add = h("a", { class: "button primary analyst-only", href: samplePage("images") }, "Add images");
  cover(emptyState("images", "This sample has no image to show", "Add SEM images, and they will be outlined.", add));
}

export async function loadImages() {
  const images = await api.get(`/samples/${sampleId}/images`);
  state.images = images.filter((image) => image.status !== "refused");
  if (state.image) state.image = state.images.find((image) => image.id === state.image.id) ?? state.image;
  emit("images");
}

export const firstListing = loadImages();

/** @param {number} id @param {AbortSignal} [signal] */
const fetchImage = (id, signal) => Promise.all([`/images/${id}`, `/images/${id}/outlines`].map((path) => api.get(path, {}, signal)));

/** Have the browser fetch the tiles that show the whole of an image in the map. @param {any} image */
export function fetchOverview(image) {
  const { clientWidth, clientHeight } = $("#map");
  const zoom = Math.min(clientWidth / image.width, clientHeight / image.height) / devicePixelRatio;
  for (const level of new Set([coarsestLevel(image), levelFor(image, zoom)])) tilesOf(image, level, "eager");
}

/** Fetch an image that is likely to be opened next. Resolves to it and its outlines, or to null. @param {number} id */
export function fetchAhead(id) {
  if (ahead?.id !== id) ahead = { id, answer: fetchImage(id).catch(() => null) };
  return ahead.answer;
}

/** Resolves to whether the image is now open. @param {number} id @param {() => any} [retry] Offered if it fails. */
export async function openImage(id, retry = () => openImage(id)) {
  if (id === state.image?.id) return true;
  opening.abort();
  const { signal } = (opening = new AbortController());
  Object.assign(state, { image: null, revision: -1, particles: new Map(), regions: [], undo: null, redo: null });
  select([]);
  cover(loadingState("Loading the image…"));
  const early = ahead?.id === id ? ahead.answer : null;
  ahead = null;
  try {
    const [image, changes] = (await early) ?? (await fetchImage(id, signal));
    signal.throwIfAborted();
    state.image = (early && state.images.find((listed) => listed.id === id)) || image;
    cover(null);
    emit("opened");
    applyChanges(id, changes);
    if (early) catchUp();
    return true;
  } catch (error) {
    if (!signal.aborted) cover(errorState(error, retry));
    return false;
  }
}

/** The image `step` places after the open one, if there is one. @param {number} step */
export const neighbour = (step) =>
  state.image && state.images[state.images.findIndex((image) => image.id === state.image.id) + step];

/** Fetch what other people and the analysis have changed. Resolves to the id of a selected particle among it, if any. */
export async function catchUp() {
  const { image, revision } = state;
  if (!image) return;
  // The headline says when the server is away, and the next poll tries again.
  const changes = await api.get(`/images/${image.id}/outlines`, { since: revision }).catch(() => null);
  if (!changes || state.drawing || state.image?.id !== image.id || state.revision !== revision) return;
  const changed = new Set([...changes.removed, ...changes.particles.map((particle) => particle.id)]);
  const watched = !changes.reload && state.selection.find((id) => changed.has(id));
  applyChanges(image.id, changes);
  return watched;
}

/** Call `work` once an image has stayed open for a moment: by then it has its tiles, and the server has time. */
export function whenSettled(work) {
  let timer;
  on("opened", () => {
    clearTimeout(timer);
    timer = setTimeout(() => state.image && work(), SETTLED_MS);
  });
}

/** @param {() => boolean} saving Whether edits of our own are on their way, which would pass for someone else's. */
export function keepInStep(saving) {
  const poll = async () => {
    const watched = !document.hidden && !saving() && (await catchUp());
    if (watched && !saving()) toast(`Particle ${watched} has just been changed in another window. History says by whom.`);
    setTimeout(poll, POLL_MS);
  };
  setTimeout(poll, POLL_MS);
}
