/** The rail of tools, the bar above the image and the hint below it. */
import { $, fill, h } from "../js/dom.js";
import { commandButton } from "./buttons.js";
import { openImage } from "./images.js";
import { on, state } from "./store.js";
import { currentTool, toolbox, TOOLS } from "./tools.js";

const buttons = (names, className) => names.map((name) => commandButton(name, className));

fill($("#rail"), buttons(Object.keys(TOOLS), "quiet"), h("hr", { class: "analyst-only" }), buttons(["merge", "delete", "restore"], "quiet"));
fill($("#view-buttons"), buttons(["zoomOut", "zoomIn", "fit", "zoomToSelection", "hideOutlines", "contrast"]));
fill($("#undo-buttons"), buttons(["undo", "redo"]));
$("#rail").append(h("span", { class: "spacer" }), commandButton("help", "quiet"));

const picker = h("select", {
  "aria-label": "Image",
  onchange: () => (openImage(Number(picker.value)), $("#map").focus()),
});
fill($("#image-picker"), commandButton("previousImage"), picker, commandButton("nextImage"));

let listed = "";
on(["images", "opened"], () => {
  const labels = state.images.map((image, index) => {
    const mark = image.excluded ? " (excluded)" : image.held_out ? " (held out)" : image.reviewed_by ? " (reviewed)" : "";
    return [image.id, `${index + 1}/${state.images.length} · ${image.name}${mark}`];
  });
  // Refilling the list would close it under the pointer.
  if (listed !== String(labels)) fill(picker, labels.map(([value, label]) => h("option", { value }, label)));
  listed = String(labels);
  if (state.image) picker.value = state.image.id;
});

const radius = h("output", { class: "number" });
fill($("#brush"), commandButton("thinner"), radius, commandButton("thicker"));

function showTool() {
  $("#hint").textContent = $("#hint").title = currentTool().hint;
  $("#brush").hidden = !currentTool().round;
  radius.textContent = `Brush ${2 * toolbox.radius} px`;
}
on("tool", showTool);
showTool();
