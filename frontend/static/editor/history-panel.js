/** The side panel of the open image's log: who changed what, and when. */
import { api, latest } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { dateTime, plural } from "../js/format.js";
import { aside, emptyState, errorState, loadingState } from "../js/ui.js";
import { makeEdit } from "./edits.js";
import { on, select, selected, state } from "./store.js";
import { zoomTo } from "./viewer.js";
import { editName } from "./wording.js";

const PAGE = 50;
const panel = $("#history-panel");

let offset = 0;

/** The ids of a split or a merge are those that went and, higher, those that it made. */
function subjectOf(kind, ids) {
  if (kind === "split") return `particle ${Math.min(...ids)} into ${ids.length - 1} pieces`;
  if (kind === "merge") return plural(ids.length - 1, "particle");
  return ids.length === 1 ? `particle ${ids[0]}` : plural(ids.length, "particle");
}

function entry({ kind, particle_ids: ids, user, created_at, undone }) {
  const subject = subjectOf(kind, ids);
  const present = ids.some((id) => state.particles.has(id));
  const show = () => (select(ids), zoomTo(selected()));
  const restore = () => makeEdit({ kind: "restore", particle_ids: ids });
  return h(
    "li",
    { class: undone ? "undone" : null },
    h("div", {}, h("strong", {}, editName(kind)), " ", present ? h("button", { class: "link", onclick: show }, subject) : ids.length > 0 && subject),
    aside(`${user}, ${dateTime(created_at)}${undone ? " (undone)" : ""}`),
    kind === "delete" && !undone && !present && h("button", { class: "analyst-only", onclick: restore }, "Restore"),
  );
}

const load = latest(
  async (signal) => {
    if (panel.hidden || !state.image) return;
    const { items, total } = await api.get(`/images/${state.image.id}/edits`, { offset, limit: PAGE }, signal);
    const turn = (label, step) => h("button", { onclick: () => ((offset += step), load()) }, label);
    const pages = h("div", { class: "row" }, offset > 0 && turn("Newer", -PAGE), offset + PAGE < total && turn("Older", PAGE));
    if (total) fill(panel, h("ol", { class: "history" }, items.map(entry)), pages);
    else fill(panel, emptyState("pencil", "No edits yet", "Each change to this image is listed here, with who made it and when."));
  },
  (error) => fill(panel, errorState(error, load)),
);

on("opened", () => {
  offset = 0;
  fill(panel, loadingState());
});
on(["tab", "outlines"], load);
