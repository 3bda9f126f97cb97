/** The drop zone: choosing files, and sending them one image at a time. */
import { api, ApiError, apiUrl, may } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { plural, someOf } from "../js/format.js";
import { action, notice, toast } from "../js/ui.js";

/** @typedef {{ file: File, folder: string }} Chosen `folder` is "" for a file that was chosen by itself. */

/** @param {File} file @param {string[]} suffixes */
export const hasSuffix = (file, suffixes) => suffixes.some((suffix) => file.name.toLowerCase().endsWith(suffix));

/** @param {{ name: string }} file */
export const stem = (file) => file.name.replace(/\.[^.]*$/, "");

/** @param {FileSystemEntry} entry @returns {Promise<Chosen[]>} */
async function walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [{ file, folder: entry.fullPath.slice(1, -entry.name.length - 1) }];
  }
  const reader = entry.createReader();
  const found = [];
  // A folder is listed in batches, and an empty batch ends it.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    found.push(...(await Promise.all(batch.map(walk))).flat());
  }
  return found;
}

/** Call `take` with whatever is dropped on the page or chosen by the zone's buttons. @param {(chosen: Chosen[]) => any} take */
export function onFilesChosen(take) {
  if (!may("analyst")) return;
  const hand = async (chosen) => {
    $("#drop").ariaBusy = "true";
    await chosen.then(take).catch((error) => toast(error.message, { error: true }));
    $("#drop").ariaBusy = "false";
  };
  for (const name of ["files", "folder"]) {
    const input = $(`#${name}`);
    $(`#choose-${name}`).addEventListener("click", () => input.click());
    input.addEventListener("change", () => {
      const chosen = [...input.files].map((file) => ({ file, folder: file.webkitRelativePath.slice(0, -file.name.length - 1) }));
      input.value = "";
      hand(Promise.resolve(chosen));
    });
  }
  // A browser offers the page's own pictures as files too, so a slip of the mouse would upload a thumbnail.
  addEventListener("dragstart", (event) => event.target instanceof HTMLImageElement && event.preventDefault());
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("#drop").classList.add("over");
  });
  addEventListener("dragleave", () => $("#drop").classList.remove("over"));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    $("#drop").classList.remove("over");
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    const lists = items.map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? walk(entry) : { file: item.getAsFile(), folder: "" };
    });
    hand(Promise.all(lists).then((found) => found.flat()));
  });
}

/** Open the file picker. Resolves to no files when it is dismissed. @param {string[]} suffixes @returns {Promise<File[]>} */
export function pickFiles(suffixes, { multiple = false } = {}) {
  const input = h("input", { type: "file", accept: suffixes.join(), multiple });
  input.click();
  return new Promise((resolve) => (input.onchange = input.oncancel = () => resolve([...input.files])));
}

/** @param {string} name @param {...File} files */
export function formOf(name, ...files) {
  const form = new FormData();
  for (const file of files) form.append(name, file, file.name);
  return form;
}

/**
 * The files of each request: an image with the side files that lie beside it and start with its name, so that two
 * folders with the same names stay apart. A folder's other files are passed over; a file chosen by itself is
 * always sent, and the server says what is wrong with it.
 * @param {Chosen[]} chosen
 * @returns {Promise<File[][]>}
 */
export async function batchesOf(chosen) {
  const { image_suffixes: imageSuffixes, side_suffixes: sideSuffixes } = await api.get("/about");
  const sides = chosen.filter(({ file }) => hasSuffix(file, sideSuffixes));
  const images = chosen
    .filter(({ file, folder }) => (folder ? hasSuffix(file, imageSuffixes) && !file.name.startsWith(".") : !hasSuffix(file, sideSuffixes)))
    .sort((a, b) => a.file.name.localeCompare(b.file.name, undefined, { numeric: true }));
  const batches = images.map(({ file, folder }) => {
    const beside = sides.filter((side) => side.folder === folder && side.file.name.toLowerCase().startsWith(stem(file).toLowerCase()));
    return [file, ...beside.map((side) => side.file)];
  });
  const placed = new Set(batches.flat());
  const late = sides.filter(({ file, folder }) => !folder && !placed.has(file)).map(({ file }) => [file]);
  if (!batches.length && !late.length) throw new Error(`No images were found. They end in ${imageSuffixes.join(", ")}.`);
  return [...batches, ...late];
}

/** Sends batches in turn, and shows progress, failures and the buttons to cancel and retry. */
export class Uploader {
  /** @type {File[][]} */ #queue = [];
  /** @type {{ batch: File[], message: string }[]} */ #failures = [];
  #request = null;
  #sent = 0;
  #bar = h("progress", { "aria-label": "Upload" });
  #label = h("span", { class: "truncate spacer" });
  #progress = h("div", {}, h("div", { class: "row" }, this.#label, h("button", { onclick: () => this.#cancel() }, "Cancel upload")), this.#bar);

  /**
   * @param {number} sampleId
   * @param {{ onImages?: (images: any[]) => void, onDone?: () => void }} events `onDone` waits for failures to be retried or skipped.
   */
  constructor(sampleId, events) {
    this.sampleId = sampleId;
    this.events = events;
    addEventListener("beforeunload", (event) => this.#queue.length && event.preventDefault());
  }

  /** @param {File[][]} batches */
  async add(batches) {
    const idle = !this.#queue.length;
    this.#queue.push(...batches);
    if (!idle) return;
    for (this.#sent = 0; this.#queue.length; this.#sent += 1) {
      const [batch] = this.#queue;
      this.#show();
      try {
        const images = await this.#send(batch);
        if (!images.length) toast(`${batch[0].name} is kept as a side file, but no image here has its name yet.`);
        this.events.onImages?.(images);
      } catch (error) {
        this.#failures.push({ batch, message: error.message });
      }
      this.#queue.shift();
    }
    this.#show();
  }

  #cancel() {
    this.#failures.push(...this.#queue.splice(1).map((batch) => ({ batch, message: "Cancelled." })));
    this.#request.abort();
  }

  /** `fetch` cannot report how much has been sent. @param {File[]} batch */
  #send(batch) {
    const request = (this.#request = new XMLHttpRequest());
    request.open("POST", apiUrl(`/samples/${this.sampleId}/images`));
    request.responseType = "json";
    request.upload.onprogress = ({ loaded, total }) => (this.#bar.value = this.#sent + loaded / total);
    return new Promise((resolve, reject) => {
      request.onabort = () => reject(new Error("Cancelled."));
      request.onerror = () => reject(new ApiError(0));
      request.onload = () => (request.status < 300 ? resolve(request.response) : reject(new ApiError(request.status, request.response)));
      request.send(formOf("files", ...batch));
    });
  }

  #show() {
    const panel = $("#upload");
    panel.hidden = !this.#queue.length && !this.#failures.length;
    if (panel.hidden) return this.events.onDone?.();
    if (this.#queue.length) {
      Object.assign(this.#bar, { max: this.#sent + this.#queue.length, value: this.#sent });
      this.#label.textContent = `Uploading ${this.#sent + 1} of ${this.#bar.max}: ${this.#queue[0][0].name}`;
      if (!this.#progress.isConnected) fill(panel, this.#progress);
      return;
    }
    const reasons = [...Map.groupBy(this.#failures, ({ message }) => message)].map(([message, failures]) =>
      h("p", {}, `${someOf(failures.map(({ batch }) => batch[0].name))}: ${message}`),
    );
    const retry = action(() => this.add(this.#failures.splice(0).map(({ batch }) => batch)));
    const skip = () => ((this.#failures = []), this.#show());
    const summary = h("strong", {}, `${plural(this.#failures.length, "file")} not uploaded`);
    fill(panel, notice("warn", [summary, reasons], h("button", { onclick: retry }, "Retry"), h("button", { onclick: skip }, "Skip")));
  }
}
