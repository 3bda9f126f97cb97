/** Outlines from ImageJ, Cellpose or CVAT, for one image or for many at once. */
import { api } from "../js/api.js";
import { h } from "../js/dom.js";
import { table } from "../js/table.js";
import { dialog, select } from "../js/ui.js";
import { formOf, hasSuffix, pickFiles, stem } from "./upload.js";

/** The image that a file is named after, as `a_1_cp_masks.png` is after `a_1.tif` and not `a.tif`. None if two fit. */
function namesake(file, images) {
  const name = stem(file).toLowerCase();
  const begins = (start) => name.startsWith(start) && !/^[\p{L}\p{N}]/u.test(name.slice(start.length));
  const [best, next] = images.filter((image) => begins(stem(image).toLowerCase())).sort((a, b) => stem(b).length - stem(a).length);
  return next && stem(next).length === stem(best).length ? null : best;
}

/** The index of the file to propose for an image, or -1. */
function proposal(image, images, files) {
  const named = files.findIndex((file) => namesake(file, images) === image);
  if (named >= 0 || files.length > 1) return named;
  // One COCO or CVAT file names its images itself.
  const forAll = hasSuffix(files[0], [".json", ".xml"]) && !namesake(files[0], images);
  return forAll || images.length === 1 ? 0 : -1;
}

/** Ask for files, pair them with `images` by name, and import the pairs that the user confirms. @param {any[]} images */
export async function importOutlines(images, suffixes) {
  const files = await pickFiles(suffixes, { multiple: images.length > 1 });
  if (!files.length) return;
  const options = [[-1, "Keep its outlines"], ...files.map((file, index) => [index, file.name])];
  const choices = images.map((image) => select({ "aria-label": `Outlines for ${image.name}`, value: proposal(image, images, files) }, options));
  const row = (image, index) => h("tr", {}, h("th", { scope: "row", class: "name" }, image.name), h("td", {}, choices[index]));
  const submit = async () => {
    if (choices.every((choice) => !files[choice.value])) throw new Error("Choose a file for at least one image.");
    const problems = [];
    for (const [index, choice] of choices.entries()) {
      if (!files[choice.value]) continue;
      await api.post(`/images/${images[index].id}/outlines`, formOf("file", files[choice.value])).then(
        () => (choice.value = -1),
        (error) => problems.push(error.message),
      );
    }
    if (problems.length) throw new Error([...new Set(problems)].slice(0, 5).join("\n"));
  };
  const body = [
    h("p", {}, "Imported outlines take the place of the model's, and are classified and measured in the same way. Your edits are kept."),
    h("div", { class: "numbers pairs" }, table(["Image", "Outlines from"], images.map(row))),
  ];
  await dialog({ title: "Import outlines", body, confirm: "Import", submit });
}
