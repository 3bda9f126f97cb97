/** This tab's edits in the review, so that an undo can go back across images, also after a reload. */

/** @typedef {{ imageId: number, item: import("./review.js").Item | null }} Step */

const LONGEST = 200;

/** @type {Step[]} */
let steps = history.state?.trail ?? [];

/** @param {Step[]} kept */
const keep = (kept) => history.replaceState({ trail: (steps = kept.slice(-LONGEST)) }, "");

export const trail = {
  last: () => steps.at(-1),
  /** @param {Step} step */
  add: (step) => keep([...steps, step]),
  /** @param {Step | undefined} step */
  remove: (step) => keep(steps.filter((other) => other !== step)),
};
