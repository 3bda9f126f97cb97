/** A sample's approval: whether it is a draft, the button that approves it, and its frozen revisions. */
import { api, apiUrl, may } from "../js/api.js";
import { $, fill, h, icon } from "../js/dom.js";
import { download } from "../js/download.js";
import { dateTime, estimateTexts, fixed, plural } from "../js/format.js";
import { refreshSample, sampleId } from "../js/sample.js";
import { approvalBadge, verdictBadge } from "../js/status.js";
import { numberCell, numberHead, table } from "../js/table.js";
import { action, aside, dialog, field, menu, notice } from "../js/ui.js";

const approvals = `/samples/${sampleId}/approvals`;

/** What is approved is the revision whose figures the dialog shows. */
async function approve({ approval_count: count, image_counts: counts }) {
  const headline = await api.get(`/samples/${sampleId}/headline`);
  if (headline.reason) throw new Error(`There is no result to approve. ${headline.reason}`);
  const [median, missing] = [estimateTexts(headline.d50, "nm"), counts.total - headline.images];
  await dialog({
    title: `Approve revision ${count + 1}?`,
    body: [
      h("p", {}, "Median minimum Feret diameter ", h("strong", {}, median.value), ` (${median.interval}), from ${plural(headline.counted, "particle")} in ${plural(headline.images, "image")}.`),
      h("div", {}, verdictBadge(headline.verdict)),
      missing > 0 && notice("warn", `Left out of this result: ${plural(missing, "file")}.`),
      h("p", { class: "muted" }, "Its numbers, outlines and report are frozen under your name. A later change starts a new draft."),
      field("Comment (optional)", h("input", { name: "comment", maxlength: 1000 })),
    ],
    confirm: "Approve",
    submit: ({ comment }) => api.post(approvals, { base_revision: headline.revision, comment }),
  });
  await refreshSample();
}

function row({ number, approver, created_at, comment, headline }) {
  const file = (label, name, query) => ({ label, run: () => download(apiUrl(`${approvals}/${number}/${name}`, query), "the file") });
  const files = menu(h("button", { "aria-label": `Files of revision ${number}` }, icon("download"), "Files"), [
    file("Report (PDF)", "report.pdf"),
    file("Report in French (PDF)", "report.pdf", { language: "fr" }),
    "-",
    file("Summary (JSON)", "summary.json"),
    file("Particles (CSV)", "particles.csv"),
    file("Outlines (COCO)", "annotations.json"),
  ]);
  return h(
    "tr",
    {},
    h("th", { scope: "row" }, number),
    h("td", { class: "comment" }, approver, aside(dateTime(created_at)), h("div", { class: "small" }, comment)),
    numberCell(estimateTexts(headline.d50, "nm").value),
    numberCell(fixed(headline.counted)),
    numberCell(files),
  );
}

function standing({ approved, approval_count: count, status }) {
  if (approved) return `Nothing has changed since revision ${count} was approved, so the report is that frozen one.`;
  const draft = count ? `The sample has changed since revision ${count}, so its report says “draft”.` : "The report says “draft” until it is approved.";
  if (status === "running") return `${draft} It can be approved once its analysis has ended.`;
  return may("approver") ? draft : `${draft} Ask someone with the role of approver.`;
}

/** @param {any} sample @param {AbortSignal} signal */
export async function showApproval(sample, signal) {
  const frozen = sample.approval_count ? await api.get(approvals, {}, signal) : [];
  const button = h("button", { class: "primary", disabled: sample.status === "running", onclick: action(() => approve(sample)) }, icon("check"), "Approve…");
  fill($("#standing"), approvalBadge(sample), !sample.approved && may("approver") && button);
  const heads = ["Revision", "Approved by", numberHead("Median min. Feret"), numberHead("Counted"), ""];
  fill($("#approval"), h("p", { class: "none-yet muted" }, standing(sample)), frozen.length > 0 && table(heads, frozen.map(row)));
}
