/** A sample's images: upload, progress, scale and analysed area. */
import { api, apiUrl, latest, may } from "../js/api.js";
import { $, fill, h, icon } from "../js/dom.js";
import { download } from "../js/download.js";
import { fixed, MISSING, plural, someOf } from "../js/format.js";
import { acceptImage, analyseAgain, holdImageOut, toggleReviewed, unlikeReason } from "../js/image-actions.js";
import { refreshSample, sampleId, samplePage, watchSample } from "../js/sample.js";
import { progressOf } from "../js/status.js";
import { liveRows, numberCell, numberHead, refill, table } from "../js/table.js";
import { action, aside, badge, dialog, emptyState, errorState, menu, notice, toast } from "../js/ui.js";
import { areaDialog, scaleDialog, scaleText } from "./corrections.js";
import { sampleMethodDialog } from "./method-form.js";
import { importOutlines } from "./outline-import.js";
import { detailsDialog } from "./sample-details.js";
import { batchesOf, onFilesChosen, Uploader } from "./upload.js";

const STATUSES = {
  queued: ["", "Waiting", "clock"],
  outlining: ["info", "Outlining", "spinner"],
  refining: ["info", "Adding uncertainty", "spinner"],
  done: ["", "Done", "check"],
  failed: ["bad", "Failed"],
  cancelled: ["warn", "Cancelled", "ban"],
  refused: ["bad", "Refused"],
};

let sample;
let images = [];

/** A command, after which the page looks at the server again. @param {() => Promise<any>} work */
const command = (work) => async () => {
  await work();
  await Promise.all([refreshSample(), load()]);
};
const button = (label, work, attributes = {}) =>
  may("analyst") && h("button", { "data-key": label, ...attributes, onclick: action(command(work)) }, label);

/** A fact that a click corrects. For a viewer it is only text. */
const correctable = (text, what, work) => button(text, work, { class: "link", title: `Correct the ${what}`, "data-key": what }) || text;

const importInto = async (targets) => importOutlines(targets, (await api.get("/about")).import_suffixes);

const analyseWithChosen = () =>
  dialog({
    title: `Analyse ${plural(sample.image_counts.other_pack, "image")} again?`,
    body: h("p", {}, "The model in use outlines them afresh, so the result will change. Everyone's edits are kept, and reviewed images stay as they are."),
    confirm: "Analyse again",
    submit: () => api.post(`/samples/${sampleId}/analyses`, {}),
  });

const remove = (image) =>
  dialog({
    title: `Remove ${image.name}?`,
    body: h("p", {}, "The image and its edits go for good. To keep it but leave it out of the result, exclude it instead."),
    confirm: "Remove",
    danger: true,
    submit: () => api.delete(`/images/${image.id}`),
  });

function actionsOf(image) {
  const path = `/images/${image.id}`;
  const item = (label, symbol, work) => ({ label, icon: symbol, run: command(work) });
  const save = (label, file) => ({ label, icon: "download", run: () => download(apiUrl(`${path}/${file}`), file) });
  const busy = ["queued", "outlining", "refining"].includes(image.status);
  const toggle = image.excluded ? ["Include in the result", "eye", "include_image"] : ["Exclude from the result", "eye-off", "exclude_image"];
  const changes = [
    busy ? item("Cancel the analysis", "ban", () => api.post(`${path}/cancel`)) : item("Analyse again…", "refresh-cw", () => analyseAgain(image)),
    item("Import outlines…", "upload", () => importInto([image])),
    image.imported_from && item("Use the model's outlines", "rotate-ccw", () => api.post(`${path}/analyses`, { use_model: true })),
    image.has_outlines && item(toggle[0], toggle[1], () => api.post(`${path}/edits`, { kind: toggle[2] })),
    image.accepted_by && item("Hold it out again", "triangle-alert", () => holdImageOut(image)),
    image.status === "done" && item(image.reviewed_by ? "Mark as not reviewed" : "Mark as reviewed", "circle-check", () => toggleReviewed(image)),
    image.scale_corrected && item("Use the file's own scale", "rotate-ccw", () => api.delete(`${path}/scale`)),
    image.area_corrected && item("Use the file's own area", "rotate-ccw", () => api.delete(`${path}/area`)),
  ];
  const files = [
    image.has_outlines && save("Overlay (PNG)", "overlay.png"),
    image.has_outlines && save("ImageJ ROIs (ZIP)", "rois.zip"),
    image.has_outlines && save("Label image (TIFF)", "labels.tif"),
    { label: "Original file", icon: "download", href: apiUrl(`${path}/original`), download: true },
  ];
  const removal = item("Remove…", "trash-2", () => remove(image));
  const opener = h("button", { class: "quiet square", "data-key": "actions", "aria-label": `Actions for ${image.name}` }, icon("ellipsis"));
  if (image.status === "refused") return may("analyst") && menu(opener, [removal]);
  return menu(opener, may("analyst") ? [...changes, "-", ...files, "-", removal] : files);
}

function scaleCell(image) {
  const ask = () => scaleDialog(image, images);
  if (!image.scale) return image.needs_scale ? [button("Set the scale", ask, { class: "primary", "data-key": "scale" }) || MISSING, aside(image.doubt)] : MISSING;
  return [correctable(scaleText(image.scale), "scale", ask), aside(image.scale.source)];
}

function areaCell(image) {
  if (!image.area) return MISSING;
  const { left, top, right, bottom, source } = image.area;
  return [correctable(`${right - left} × ${bottom - top} px`, "analysed area", () => areaDialog(image)), aside(source)];
}

/** The thumbnail, with what is not analysed dimmed. */
function thumbnail(image) {
  const { id, width, height, area } = image;
  if (!area) return h("span", { class: "thumbnail" }, icon("image"));
  const inset = [area.top / height, 1 - area.right / width, 1 - area.bottom / height, area.left / width].map((part) => `${100 * part}%`);
  const picture = h("img", { loading: "lazy", alt: "", src: apiUrl(`/images/${id}/thumbnail.jpg`, { v: image.checksum }) });
  const style = { aspectRatio: `${width} / ${height}`, [width / height > 4 / 3 ? "width" : "height"]: "100%" };
  return h("span", { class: "thumbnail" }, h("span", { style }, picture, h("span", { class: "kept", style: { inset: inset.join(" ") } })));
}

function row(image) {
  const { instrument, working_distance: distance, detector, voltage, magnification, date } = image.instrument ?? {};
  const href = image.has_outlines ? samplePage("editor", { image: image.id }) : null;
  const remarks = [
    image.side_files.length > 0 && `With ${image.side_files.join(", ")}`,
    image.duplicate_names.length > 0 && `Also uploaded as ${image.duplicate_names.join(", ")}; counted once`,
    image.imported_from && `Outlines from ${image.imported_from}`,
    image.among_models && image.model_name && `Model: ${image.model_name}`,
    image.accepted_by && `${image.unlike_reason}; accepted by ${image.accepted_by}`,
    ...image.notes,
  ];
  const problems = [image.held_out && h("div", { class: "small reason" }, unlikeReason(image)), image.error && h("div", { class: "small problem" }, image.error)];
  const name = h("div", {}, h(href ? "a" : "span", { href, "data-key": "name" }, image.name), remarks.map(aside), problems);
  const settings = [detector, voltage, distance && `WD ${distance}`, magnification].filter(Boolean).join(" · ");
  const retry = ["failed", "cancelled"].includes(image.status) && button("Retry", () => api.post(`/images/${image.id}/analyses`, {}), { class: "link" });
  const accept = image.held_out && button("Accept…", () => acceptImage(image), { class: "link" });
  let status = badge(...STATUSES[image.status]);
  if (image.status === "done" && image.reviewed_by) status = h("span", { title: `By ${image.reviewed_by}` }, badge("good", "Reviewed"));
  if (image.held_out) status = badge("warn", "Held out");
  if (image.status === "done" && image.needs_scale) status = badge("warn", "Needs a scale", "ruler");
  if (image.excluded) status = badge("warn", "Excluded", "eye-off");
  return h(
    "tr",
    {},
    h("th", { scope: "row", class: "name" }, h("div", { class: "row" }, h("a", { href, tabindex: -1, "aria-hidden": true }, thumbnail(image)), name)),
    h("td", { class: "fact" }, scaleCell(image)),
    h("td", { class: "fact" }, areaCell(image)),
    h("td", { class: "fact" }, instrument || (!settings && MISSING), " ", h("span", { class: "muted small tight" }, date), aside(settings)),
    numberCell(image.has_outlines ? fixed(image.particle_count) : MISSING),
    h("td", { class: "progress" }, h("div", { class: "row" }, status, retry || accept)),
    numberCell(actionsOf(image)),
  );
}

function notices() {
  const { image_counts: counts, status } = sample;
  const stopped = counts.failed + counts.cancelled;
  const { stage, finished, total, share } = progressOf(counts);
  const firstUnscaled = () => scaleDialog(images.find((image) => image.needs_scale), images);
  const progress = [
    `${stage}: ${finished} of ${plural(total, "image")} done. You can edit an image as soon as it has outlines.`,
    h("progress", { "aria-label": "Analysis", value: share }),
  ];
  const link = (page, label, style) => h("a", { class: `button ${style}`, href: samplePage(page) }, label);
  const ready = images.some((image) => image.status === "done" && image.scale && !image.excluded && !image.held_out);
  const heldOut = images.filter((image) => image.held_out);
  const refused = images.filter((image) => image.status === "refused").map((image) => image.name);
  return [
    refused.length > 0 && notice("bad", `${plural(refused.length, "file")} could not be read: ${someOf(refused)}. The table says why.`),
    counts.needs_scale > 0 &&
      notice("warn", `${plural(counts.needs_scale, "image")} cannot be measured without a scale. Type the pixel size, or draw along the scale bar.`, button("Give a scale", firstUnscaled)),
    heldOut.length > 0 &&
      notice(
        "warn",
        `Held out of the result, as unlike the images that the model learned from: ${someOf(heldOut.map((image) => image.name))}. Check the outlines, then accept or exclude each.`,
        h("a", { class: "button", href: samplePage("editor", { image: heldOut[0].id }) }, "Check the outlines"),
      ),
    status === "done" && counts.other_pack > 0 &&
      notice("info", `Another model than the one now in use outlined ${plural(counts.other_pack, "image")}.`, button("Analyse with the model in use…", analyseWithChosen)),
    status === "running" && notice("info", progress, button("Cancel the analysis", () => api.post(`/samples/${sampleId}/cancel`))),
    stopped > 0 && notice("warn", `The analysis of ${plural(stopped, "image")} did not finish.`, button("Retry all", () => api.post(`/samples/${sampleId}/retry`))),
    status === "done" && ready && !stopped && !counts.needs_scale &&
      notice("good", "The analysis is finished.", link("editor", "See the outlines", ""), link("results", "See the results", "primary")),
  ];
}

const noteDuplicates = (names) => names.length && toast(`Uploaded twice and counted once: ${someOf(names)}.`);

/** Other pages link here to ask for a scale, or to tell of duplicates. */
function followLink() {
  const query = new URLSearchParams(location.search);
  const named = (name) => images.filter((image) => query.getAll(name).includes(String(image.id)));
  history.replaceState(null, "", location.pathname);
  noteDuplicates(named("twice").map((image) => image.name));
  if (may("analyst")) for (const image of named("scale")) action(command(() => scaleDialog(image, images)))();
}

const rows = liveRows(row);
const list = table(["Image", "Scale", "Analysed area", "Instrument", numberHead("Particles"), "Status", ""], rows.body);

const load = latest(
  async (signal) => {
    [sample, images] = await Promise.all([sample ?? api.get(`/samples/${sampleId}`), api.get(`/samples/${sampleId}/images`, {}, signal)]);
    const models = new Set(images.flatMap((image) => image.model_checksum ?? []));
    rows.update(images.map((image) => ({ ...image, among_models: models.size > 1 })));
    $("#image-count").textContent = images.length ? plural(images.length, "image") : "Images";
    $("#details").textContent = $("#details").title = [sample.lot && `Lot ${sample.lot}`, sample.notes].filter(Boolean).join(" · ");
    $("#import").hidden = !images.some((image) => image.area);
    refill($("#notices"), notices());
    if (!images.length) fill($("#images"), emptyState("images", "No images yet", may("analyst") && "Drop this sample's images anywhere on the page. The analysis starts at once."));
    else if (!list.isConnected) fill($("#images"), list);
    if (location.search) followLink();
  },
  (error) => fill($("#images"), errorState(error, load)),
);

const duplicates = [];
const uploader = new Uploader(sampleId, {
  onImages: (uploaded) => {
    duplicates.push(...uploaded.filter((image) => image.duplicate).map((image) => image.name));
    refreshSample();
  },
  onDone: () => (noteDuplicates(duplicates.splice(0)), load()),
});
onFilesChosen(async (chosen) => uploader.add(await batchesOf(chosen)));

const editDetails = () => detailsDialog({ title: "Sample details", confirm: "Save", sample, submit: (values) => api.patch(`/samples/${sampleId}`, values) });
$("#edit-details").addEventListener("click", action(command(editDetails)));
$("#import").addEventListener("click", action(command(() => importInto(images.filter((image) => image.area)))));
$("#method").addEventListener("click", action(command(() => sampleMethodDialog(sample))));
watchSample((changed) => {
  sample = changed;
  load();
});
