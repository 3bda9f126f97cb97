/** Fetches the sizes, probabilities, density and exact outline of the one selected particle. */
import { api, latest } from "../js/api.js";
import { emit, on, selected, state } from "./store.js";

export const detailsRequest = {
  /** The measurand whose density is shown. */
  measurand: "feret_min_nm",
  /** @type {Error | null} */
  failure: null,
};

/** @type {import("./store.js").Particle | null} The version of the particle that was asked about. */
let asked = null;
/** @type {import("./store.js").Particle | null} And the one that `state.details` describes. */
let answered = null;

/** Details stay on show while newer ones load, so an edit must check that they are those of today's outline. */
export const currentDetails = () => (answered === asked ? state.details : null);

const load = latest(
  async (signal) => {
    if (!asked) return;
    state.details = await api.get(`/images/${state.image.id}/particles/${asked.id}`, { measurand: detailsRequest.measurand }, signal);
    answered = asked;
    emit("details");
  },
  (error) => {
    state.details = null;
    // Someone has just deleted or split it, which the next poll tells.
    detailsRequest.failure = error.status === 404 ? null : error;
    emit("details");
  },
);

export function loadDetails(measurand = detailsRequest.measurand) {
  Object.assign(detailsRequest, { measurand, failure: null });
  asked = state.selection.length === 1 ? selected()[0] : null;
  if (state.details?.id !== asked?.id) state.details = null;
  emit("details");
  load();
}

on(["selection", "outlines"], () => {
  if (state.selection.length !== 1 || selected()[0] !== asked) loadDetails();
});
// A new scale or method, or the image's exclusion, changes the figures and not the outline.
on("images", () => asked && loadDetails());
