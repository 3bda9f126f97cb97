/** How far the edits moved the median. */
import { api } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { MISSING, decimalsFor, fixed, percent, plural, withUnit } from "../js/format.js";
import { sampleId, samplePage } from "../js/sample.js";
import { numberCell, numberHead, table } from "../js/table.js";
import { aside } from "../js/ui.js";

const say = (...content) => h("p", { class: "none-yet muted" }, content);

function change({ model_d50_nm: before, d50_nm: after }) {
  if (before == null || after == null) return MISSING;
  const text = percent(after / before - 1, 1);
  return after > before && /[1-9]/.test(text) ? `+${text}` : text;
}

export async function showEditEffect() {
  const effect = await api.get(`/samples/${sampleId}/edit-effect`).catch((error) => {
    if (error.code !== "not_ready") throw error;
    fill($("#effect"), say(error.message));
  });
  if (!effect) return;
  if (!effect.edits) return fill($("#effect"), say("No edit is in force: the result rests on the outlines and classes as they were analysed."));
  const size = (nm) => fixed(nm, decimalsFor(effect.d50_nm ?? nm, effect.u_nm));
  const row = (name, shift, style) =>
    h(
      "tr",
      { class: style },
      h("th", { scope: "row", class: "comment" }, name, aside(shift.authors.join(", "))),
      [fixed(shift.edits), size(shift.model_d50_nm), size(shift.d50_nm), change(shift)].map((text) => numberCell(text)),
    );
  const rows = [
    row("Whole sample", effect, "total"),
    ...effect.images.map((image) => row(h("a", { href: samplePage("editor", { image: image.image_id }) }, image.name), image)),
  ];
  const heads = ["Median min. Feret", ...["Edits", "Model (nm)", "Edited (nm)", "Change"].map(numberHead)];
  const yardstick = effect.u_nm != null && ` For comparison, the median's standard uncertainty is ${withUnit(size(effect.u_nm), "nm")}.`;
  fill($("#effect"), say(`${plural(effect.edits, "edit")} in force.`, yardstick), h("div", { class: "shifts" }, table(heads, rows)));
}
