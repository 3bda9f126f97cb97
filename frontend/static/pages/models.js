/** The laboratory's model packs: which is in use, and how each fine-tuned one scored. */
import { api, apiUrl, latest, may } from "../js/api.js";
import { $, fill, h, icon } from "../js/dom.js";
import { dateTime, fixed, MISSING, plural, someOf } from "../js/format.js";
import { numberCell, numberHead, refill, table } from "../js/table.js";
import { aside, badge, dialog, errorState, menu, notice } from "../js/ui.js";
import { followTunings } from "./tunings.js";

let packs = [];
/** The id of the pack whose scores are on show; the newest one's if there is no such pack. */
let shownId;

const choose = ({ id, name }) =>
  dialog({
    title: `Use “${name}”?`,
    body: h("p", {}, "It outlines every image that anyone uploads or analyses again from now on. Results so far keep their model."),
    confirm: "Use it",
    submit: () => api.put("/packs/chosen", { pack_id: id }).then(load),
  });

const remove = ({ id, name }) =>
  dialog({
    title: `Delete “${name}”?`,
    body: h("p", {}, "The model goes for good. The images that it learned from stay."),
    confirm: "Delete",
    danger: true,
    submit: () => api.delete(`/packs/${id}`).then(load),
  });

function row(pack, shown) {
  const { id, name, checksum, chosen, report, image_count: images } = pack;
  const origin = id ? [dateTime(pack.created_at), pack.created_by].filter(Boolean).join(" · ") : "Installed with the application";
  const scores = report && h("button", { class: "link", "data-key": `scores-${id}`, "aria-label": `Before and after: ${name}`, onclick: () => ((shownId = id), show()) }, "Before and after");
  const use = may("approver") && h("button", { "aria-label": `Use ${name}`, onclick: () => choose(pack) }, "Use");
  const actions = menu(h("button", { class: "quiet square", "data-key": `actions-${id}`, "aria-label": `Actions for ${name}` }, icon("ellipsis")), [
    { label: "Download", icon: "download", href: apiUrl(`/packs/${id}/pack.zip`), download: true },
    may("approver") && !chosen && !images && { label: "Delete…", icon: "trash-2", run: () => remove(pack) },
  ]);
  return h(
    "tr",
    { class: pack === shown ? "current" : null },
    h("th", { scope: "row", class: "name" }, h("strong", {}, name), aside(origin)),
    h("td", { title: checksum }, h("code", {}, checksum.slice(0, 12))),
    numberCell(fixed(images)),
    h("td", {}, scores || MISSING),
    h("td", {}, chosen ? badge("good", "In use") : use),
    numberCell(id && actions),
  );
}

function scoresOf({ name, report: { base_name: base, trained_on: trained, held_out: heldOut, rows, notes } }) {
  const change = (better) => (better == null ? MISSING : better ? badge("good", "Better") : badge("warn", "Worse"));
  const line = ({ label, before, after, better }) => h("tr", {}, h("th", { scope: "row" }, label), numberCell(before), numberCell(h("strong", {}, after)), h("td", {}, change(better)));
  const basis = `It started from “${base}” and learned from ${plural(trained.length, "image")}. Both are scored on ${plural(heldOut.length, "image")} kept out of the training: ${someOf(heldOut)}.`;
  return [
    h("header", {}, h("h2", { class: "truncate" }, `Before and after: ${name}`)),
    h("div", { class: "body stack basis" }, h("p", { class: "muted" }, basis), notes.length > 0 && notice("warn", notes.map((note) => h("p", {}, note)))),
    table(["Score", ...["Before", "After"].map(numberHead), "Change"], rows.map(line)),
  ];
}

function show() {
  const tuned = packs.filter((pack) => pack.report);
  const shown = tuned.find((pack) => pack.id === shownId) ?? tuned[0];
  refill($("#packs"), table(["Model", "Checksum", numberHead("Images outlined"), "Scores", "New analyses", ""], packs.map((pack) => row(pack, shown))));
  fill($("#report"), shown && scoresOf(shown));
  $("#report").hidden = !shown;
}

const load = latest(
  async (signal) => {
    packs = await api.get("/packs", {}, signal);
    show();
  },
  (error) => fill($("#packs"), errorState(error, load)),
);

load();
followTunings((packId) => ((shownId = packId), load()));
