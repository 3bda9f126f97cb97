/** The side panel of the open image: its scale, its exclusions, and starting over. */
import { may } from "../js/api.js";
import { $, fill, h, icon } from "../js/dom.js";
import { significant } from "../js/format.js";
import { analyseAgain, holdImageOut, unlikeReason } from "../js/image-actions.js";
import { samplePage } from "../js/sample.js";
import { action, aside, dialog } from "../js/ui.js";
import { boundingExtent } from "../vendor/ol.js";
import { makeEdit } from "./edits.js";
import { pointsOf } from "./geometry.js";
import { unsavedEdits } from "./outbox.js";
import { on, state } from "./store.js";
import { flipBox, map } from "./viewer.js";

function restoreAll() {
  dialog({
    title: "Restore all of the model's outlines?",
    body: h("p", {}, "Everyone's edits to this image, exclusions included, are set aside. Undo brings them back."),
    confirm: "Restore all",
    submit: () => void makeEdit({ kind: "restore_all" }),
  });
}

const facts = h("dl", { class: "facts" });
const regions = h("div");
const excluded = h("input", { type: "checkbox", disabled: !may("analyst"), onchange: () => makeEdit({ kind: excluded.checked ? "exclude_image" : "include_image" }) });
const controls = h(
  "fieldset",
  { class: "stack", disabled: true },
  h("section", {}, h("h3", {}, "Left out of the result"), h("label", { class: "check" }, excluded, "Exclude the whole image"), regions),
  h(
    "section",
    { class: "analyst-only" },
    h("h3", {}, "Start over"),
    h("button", { onclick: restoreAll }, icon("rotate-ccw"), "Restore all outlines…"),
    h("button", { onclick: () => analyseAgain(state.image) }, icon("refresh-cw"), "Analyse again…"),
  ),
);
fill($("#image-panel"), facts, controls);

function showFacts() {
  const { id, name, width, height, scale, area, model_name: model, reviewed_by: reviewer, accepted_by: accepter } = state.image;
  const fact = (label, ...value) => [h("dt", {}, label), h("dd", {}, value)];
  const pixel = scale && `${[...new Set([scale.x_nm, scale.y_nm].map((size) => significant(size, 4)))].join(" × ")} nm`;
  fill(
    facts,
    fact("File", name),
    fact("Size", `${width} × ${height} px`),
    fact("Analysed", `${area.right - area.left} × ${area.bottom - area.top} px`),
    fact("Pixel", pixel ?? "Not known", " ", h("a", { class: "analyst-only", href: samplePage("images", { scale: id }) }, "Change")),
    scale && fact("Scale from", scale.source),
    model && fact("Model", model),
    reviewer && fact("Reviewed by", reviewer),
    accepter && fact("Accepted by", accepter, " ", h("button", { class: "link analyst-only", onclick: action(() => holdImageOut(state.image)) }, "Withdraw"), aside(unlikeReason(state.image))),
  );
}

function showExclusions() {
  const row = ({ id, xy }, index) => {
    const show = () => map.getView().fit(flipBox(boundingExtent(pointsOf(xy))), { padding: [60, 60, 60, 60] });
    const include = () => makeEdit({ kind: "include_region", region_id: id });
    return h("div", { class: "row region" }, h("button", { class: "link", onclick: show }, `Region ${index + 1}`), h("button", { class: "analyst-only", onclick: include }, "Include again"));
  };
  fill(regions, state.regions.length ? state.regions.map(row) : h("p", { class: "muted small" }, "No region is excluded.", may("analyst") && " The Exclude tool (X) draws one."));
}

on(["opened", "images"], () => state.image && showFacts());
on("outlines", showExclusions);
on(["selection", "outlines", "outbox"], () => {
  controls.disabled = !state.image;
  const unsaved = unsavedEdits().findLast(({ kind }) => kind.endsWith("_image"));
  excluded.checked = unsaved ? unsaved.kind === "exclude_image" : state.imageExcluded;
});
