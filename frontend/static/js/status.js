/** Badges for the state of a sample, its approval and a verdict. */
import { h } from "./dom.js";
import { badge } from "./ui.js";

/** How far a running analysis is. Every image is outlined first, then gets its uncertainty. @param {any} counts */
export function progressOf({ queued, outlining, refining, done }) {
  const total = queued + outlining + refining + done;
  const [stage, finished] = queued + outlining ? ["Outlining", refining + done] : ["Adding uncertainty", done];
  return { stage, finished, total, share: (refining / 3 + done) / (total || 1) };
}

/** @param {any} sample */
export const approvalBadge = ({ approved, approval_count: count }) =>
  approved ? badge("good", `Approved, revision ${count}`) : badge("warn", "Draft", "pencil");

/** @param {any} sample */
export function statusBadge({ status, image_counts: counts }) {
  const { stage, finished, total } = progressOf(counts);
  const lost = counts.failed + counts.refused + counts.cancelled;
  if (status === "running") return badge("info", `${stage} ${finished}/${total}`, "spinner");
  if (!counts.total) return badge("", "No images");
  if (counts.needs_scale) return badge("warn", "Needs a scale", "ruler");
  if (counts.held_out) return badge("warn", `${counts.held_out} held out`);
  if (lost) return badge("warn", `${lost} with a problem`);
  return badge("", "Done", "check");
}

/** Being a nanomaterial is neither good nor bad, so that criterion is never green or red. @param {any} verdict */
export function verdictBadge({ criterion, outcome, title, conclusion, reasons }) {
  const looks = { meets: ["good"], fails: ["bad", "circle-x"], inconclusive: ["warn", "circle-help"] };
  const [tone, symbol] = criterion === "eu_nanomaterial" && outcome !== "inconclusive" ? ["info", null] : looks[outcome];
  const explanation = [title, ...reasons].map((message) => message.text).join("\n");
  return h("span", { title: explanation }, badge(tone, conclusion.text, symbol));
}
