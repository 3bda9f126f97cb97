/** A sample's charts, for any measurand. */
import { $, fill, h } from "../js/dom.js";
import { AXIS_OPTIONS, MEASURAND_OPTIONS } from "../js/terms.js";
import { select } from "../js/ui.js";
import { FIGURES } from "./figures.js";
import { followResult } from "./result-page.js";
import { sampleCharts } from "./sample-charts.js";

const charts = sampleCharts(FIGURES);
const controls = $("#controls");
const query = new URLSearchParams(location.search);
const control = (name, label, options) => h("label", { class: "check" }, label, select({ name, value: query.get(name) }, options));
fill(
  controls,
  control("measurand", "Measurand", MEASURAND_OPTIONS),
  control("weighting", "Distribution by", [["number", "Number"], ["volume", "Volume"]]),
  control("axis", "Axis", AXIS_OPTIONS),
);
fill($("#charts"), charts.elements);

const update = followResult(() => charts.load(Object.fromEntries(new FormData(controls))), charts.draw);
controls.addEventListener("change", async () => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(controls))}`);
  $("#charts").ariaBusy = "true";
  await update();
  $("#charts").ariaBusy = "false";
});
