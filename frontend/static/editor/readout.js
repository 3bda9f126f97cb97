/** What lies under the pointer, in the bar below the image. */
import { $ } from "../js/dom.js";
import { significant } from "../js/format.js";
import { CLASSES } from "../js/vocabulary.js";
import { sizeOf, sizeUnit } from "./appearance.js";
import { state } from "./store.js";

/** @param {import("./store.js").Point | null} point @param {import("./store.js").Particle} [particle] */
export function showReadout(point, particle) {
  const [x, y] = point?.map(Math.floor) ?? [];
  const inside = state.image && x >= 0 && y >= 0 && x < state.image.width && y < state.image.height;
  const about = particle && `No. ${particle.id}, ${CLASSES[particle.class].label.toLowerCase()}, ECD ${significant(sizeOf(particle))} ${sizeUnit()}`;
  $("#readout").textContent = inside ? about || `x ${x}, y ${y}` : "";
}
