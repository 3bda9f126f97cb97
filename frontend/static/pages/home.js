/** Home: start a sample, or find one. */
import { api, apiUrl, latest, may, pageUrl } from "../js/api.js";
import { $, fill, h, icon } from "../js/dom.js";
import { dateTime, estimateTexts, fixed, MISSING, plural } from "../js/format.js";
import { approvalBadge, statusBadge, verdictBadge } from "../js/status.js";
import { liveRows, numberCell, numberHead, pager, refill, table } from "../js/table.js";
import { action, aside, dialog, emptyState, errorState, field, meanwhile, menu, notice, select, toast } from "../js/ui.js";
import { detailsDialog, MAX_NAME_LENGTH } from "./sample-details.js";
import { batchesOf, formOf, hasSuffix, onFilesChosen, pickFiles, stem, Uploader } from "./upload.js";

const PAGE_SIZE = 25;
const POLL_MS = 1500;

const open = (sample) => location.assign(pageUrl(`samples/${sample.id}/images`));

/** The folder's name, the words that the files' names share, or the first and last of them. */
function nameFor(chosen, batches) {
  const stems = batches.map(([file]) => stem(file));
  const shared = [...stems[0]];
  while (!stems.every((name) => name.startsWith(shared.join("")))) shared.pop();
  const words = shared.join("").replace(/[\s_.(-]*\d*$/, "");
  const fromFiles = stems.length === 1 ? stems[0] : words.length > 2 ? words : `${stems[0]} to ${stems.at(-1)}`;
  return [...(chosen[0].folder.split("/")[0] || fromFiles.trim() || "Sample")].slice(0, MAX_NAME_LENGTH).join("");
}

const importArchive = (file) => meanwhile(`Opening ${file.name}…`, api.post("/samples/import", formOf("file", file))).then(open);

let uploader;
onFilesChosen(async (chosen) => {
  if (chosen.length === 1 && hasSuffix(chosen[0].file, [".zip"])) return importArchive(chosen[0].file);
  const batches = await batchesOf(chosen);
  if (!uploader) {
    const sample = await api.post("/samples", { name: nameFor(chosen, batches) });
    const duplicates = [];
    uploader = new Uploader(sample.id, {
      onImages: (images) => {
        duplicates.push(...images.filter((image) => image.duplicate).map((image) => image.id));
        load();
      },
      onDone: () => {
        uploader = null;
        location.assign(pageUrl(`samples/${sample.id}/images`, { twice: duplicates }));
      },
    });
  }
  await uploader.add(batches);
});

async function create() {
  const methods = await api.get("/methods");
  const options = [["", "Default"], ...methods.map(({ id, name }) => [id, name])];
  await detailsDialog({
    title: "New sample",
    confirm: "Create",
    extra: methods.length > 0 && field("Method", select({ name: "method_id" }, options)),
    submit: async ({ method_id: id, ...details }) => open(await api.post("/samples", { ...details, method_id: id ? Number(id) : null })),
  });
}

const change = (sample, values) => api.patch(`/samples/${sample.id}`, values).then(load);

async function toggleArchived(sample) {
  await change(sample, { archived: !sample.archived });
  const undo = { label: "Undo", run: action(() => change(sample, { archived: sample.archived })) };
  toast(`${sample.archived ? "Restored" : "Archived"} “${sample.name}”.`, { action: undo });
}

const remove = (sample) =>
  dialog({
    title: `Delete “${sample.name}”?`,
    body: [
      h("p", {}, `Its ${plural(sample.image_counts.total, "image")}, every edit and the result go for good. To only hide it, archive it instead.`),
      sample.approval_count > 0 && notice("warn", `It has ${plural(sample.approval_count, "approved revision")}, which cannot be brought back.`),
    ],
    confirm: "Delete",
    danger: true,
    submit: () => api.delete(`/samples/${sample.id}`).then(load),
  });

function row(sample) {
  const { headline, image_counts: counts } = sample;
  const median = estimateTexts(headline?.d50, "nm");
  const landing = headline?.d50 && sample.status === "done" && !counts.needs_scale ? "results" : "images";
  const actions = menu(h("button", { class: "quiet square", "data-key": "actions", "aria-label": `Actions for ${sample.name}` }, icon("ellipsis")), [
    may("analyst") && { label: "Rename…", icon: "pencil", run: () => detailsDialog({ title: "Sample details", confirm: "Save", sample, submit: (values) => change(sample, values) }) },
    { label: "Compare with others", icon: "git-compare-arrows", href: pageUrl("compare", { sample: sample.id }) },
    { label: "Download its archive", icon: "download", href: apiUrl(`/samples/${sample.id}/archive.zip`), download: true },
    "-",
    may("analyst") && { label: sample.archived ? "Restore" : "Archive", icon: sample.archived ? "archive-restore" : "archive", run: () => toggleArchived(sample) },
    may(sample.approval_count ? "admin" : "analyst") && { label: "Delete…", icon: "trash-2", run: () => remove(sample) },
  ]);
  return h(
    "tr",
    { class: sample.headline_current ? null : "stale" },
    h(
      "th",
      { scope: "row", class: "name" },
      h("a", { "data-key": "name", href: pageUrl(`samples/${sample.id}/${landing}`) }, sample.name),
      aside([sample.lot && `Lot ${sample.lot}`, dateTime(sample.created_at)].filter(Boolean).join(" · ")),
    ),
    h("td", {}, sample.approved ? approvalBadge(sample) : statusBadge(sample)),
    numberCell(fixed(counts.total)),
    numberCell(headline?.d50 ? fixed(headline.counted) : MISSING),
    numberCell(h("strong", {}, median.value), headline?.d50 && aside(median.interval)),
    numberCell(estimateTexts(headline?.fraction_below_100nm, "%").value),
    h("td", {}, headline?.verdict ? verdictBadge(headline.verdict) : MISSING),
    numberCell(actions),
  );
}

const rows = liveRows(row);
const heads = ["Sample", "Status", ...["Images", "Counted", "Median min. Feret, 95 %", "≤ 100 nm"].map(numberHead), "EU definition", ""];
const paging = h("div");
const list = h("div", {}, table(heads, rows.body), paging);
let offset = 0;
let timer;

function emptyList(q, archived) {
  if (q) return emptyState("search", "No match", `No ${archived ? "archived " : ""}sample matches “${q}”.`);
  if (archived) return emptyState("archive", "Nothing is archived", "Archiving hides a sample from the list and keeps everything in it.");
  return h("p", { class: "muted none-yet" }, "No samples yet. They will be listed here with their results.");
}

const load = latest(
  async (signal) => {
    clearTimeout(timer);
    const [q, archived] = [$("#search").value.trim(), $("#archived").checked];
    const page = await api.get("/samples", { q, archived, offset, limit: PAGE_SIZE }, signal);
    if (!page.items.length && offset) return goTo(0);
    if (!q && !archived) $("#home").classList.toggle("newcomer", !page.total);
    rows.update(page.items);
    refill(paging, page.total > PAGE_SIZE && pager(page, goTo));
    if (!page.total) fill($("#samples"), emptyList(q, archived));
    else if (!list.isConnected) fill($("#samples"), list);
    if (page.items.some((sample) => sample.status === "running" || !sample.headline_current)) timer = setTimeout(load, POLL_MS);
  },
  (error) => fill($("#samples"), errorState(error, load)),
);

function goTo(newOffset) {
  offset = newOffset;
  load();
}

$("#search").addEventListener("input", () => goTo(0));
$("#archived").addEventListener("change", () => goTo(0));
$("#new").addEventListener("click", action(create));
$("#example").addEventListener("click", action(() => meanwhile("Simulating the example's images…", api.post("/samples/example")).then(open)));
$("#import").addEventListener("click", action(() => pickFiles([".zip"]).then(([file]) => file && importArchive(file))));
// Unlike a plain call, this also fires when Back brings the page out of the browser's cache.
addEventListener("pageshow", load);
