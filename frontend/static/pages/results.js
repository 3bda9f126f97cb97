/** A sample's result: headline, statistics, budget, verdicts, tally and particles. */
import { api, apiUrl } from "../js/api.js";
import { $, fill, h, icon } from "../js/dom.js";
import { download } from "../js/download.js";
import { refreshSample, sampleId } from "../js/sample.js";
import { approvalBadge } from "../js/status.js";
import { refill } from "../js/table.js";
import { MEASURAND_OPTIONS, STATISTICS, statisticsOf } from "../js/terms.js";
import { action, menu, notice, select } from "../js/ui.js";
import { FIGURES } from "./figures.js";
import { sampleMethodDialog } from "./method-form.js";
import { particleTable } from "./particle-table.js";
import { outlinePreview } from "./preview.js";
import { followResult } from "./result-page.js";
import { budgetTable, caveats, figures, fitsTable, provenance, rulesTable, statisticsTable, tallyTable, verdictsTable } from "./result-tables.js";
import { sampleCharts } from "./sample-charts.js";

let sample;
let summary;
let statistic = "d50";

const editMethod = action(() => sampleMethodDialog(sample).then(refreshSample));
const measurand = select({ "aria-label": "Measurand", onchange: () => showStatistics(statistic) }, MEASURAND_OPTIONS);
const particles = particleTable($("#particles"));
const distribution = sampleCharts(FIGURES.slice(0, 1));
const preview = outlinePreview();

function showStatistics(wanted) {
  statistic = statisticsOf(measurand.value).includes(wanted) ? wanted : "d50";
  $("#budget-title").textContent = `Uncertainty budget: ${measurand.selectedOptions[0].text}, ${STATISTICS[statistic]}`;
  refill($("#statistics"), statisticsTable(summary, measurand.value, statistic, showStatistics));
  refill($("#budget"), budgetTable(summary, measurand.value, statistic, editMethod));
}

function silicaNotice() {
  const seen = summary.caveats.find(({ code }) => code === "silica_seen");
  const countTio2 = () => api.patch(`/samples/${sampleId}`, { method: { ...sample.method, tio2_only: true } }).then(refreshSample);
  return seen && notice("warn", seen.text, h("button", { class: "analyst-only", onclick: action(countTio2) }, "Count TiO₂ only"));
}

function downloads() {
  const fileUrl = (file, query) => apiUrl(`/samples/${sampleId}/${file}`, query);
  const item = (label, file, query) => ({ label, run: () => download(fileUrl(file, query), file) });
  return [
    menu(h("button", {}, icon("download"), "Download", icon("chevron-down")), [
      item("Workbook (Excel)", "workbook.xlsx"),
      item("Particles (CSV)", "particles.csv"),
      item("Particles (CSV with decimal commas)", "particles.csv", { decimal_comma: true }),
      item("Summary (JSON)", "summary.json"),
      "-",
      item("Outlines (COCO)", "annotations.json"),
      item("Outlines (ImageJ ROIs)", "rois.zip"),
      item("Label images (TIFF)", "labels.zip"),
      item("Overlays (PNG)", "overlays.zip"),
      "-",
      // It holds every original, which may be more than a page can keep in memory.
      { label: "Archive of the whole sample", href: fileUrl("archive.zip"), download: true },
    ]),
    menu(h("button", { class: "primary" }, icon("file-text"), "PDF report", icon("chevron-down")), [
      item("In English", "report.pdf", { language: "en" }),
      item("En français", "report.pdf", { language: "fr" }),
    ]),
  ];
}

fill($("#measurand"), measurand);
fill($("#overview"), distribution.elements, preview.element);
fill($("#downloads"), downloads());
$("#method").addEventListener("click", editMethod);

async function load(changed, listing) {
  sample = changed;
  const [images, result] = await Promise.all([listing, api.get(`/samples/${sampleId}/summary.json`)]);
  summary = result;
  const measured = images.filter((image) => image.has_outlines && image.scale);
  particles.show(measured);
  preview.show(measured.filter((image) => !image.excluded && !image.held_out));
  $("#method-name").textContent = sample.method_name ? `Method: ${sample.method_name}` : "Method";
  $("#precision").textContent = summary.precision?.message.text ?? "Too few particles are counted to give any statistic.";
  fill($("#provenance"), provenance(summary));
  fill($("#silica"), silicaNotice());
  fill($("#approval"), approvalBadge(sample));
  fill($("#figures"), figures(summary));
  showStatistics(statistic);
  fill($("#caveats"), caveats(summary));
  fill($("#verdicts"), verdictsTable(summary));
  refill($("#tally"), tallyTable(summary, particles.showStatus));
  fill($("#rules"), rulesTable(summary));
  fill($("#fits"), fitsTable(summary));
}

followResult(load, () => distribution.load({ measurand: "feret_min_nm", weighting: "number", axis: "linear" }).then(distribution.draw));
