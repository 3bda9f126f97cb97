/** The parts of the Results page. Each turns a part of summary.json into elements. */
import { pageUrl } from "../js/api.js";
import { h } from "../js/dom.js";
import { decimalsFor, estimateTexts, fixed, MISSING, percent, plural, significant, someOf, withUnit } from "../js/format.js";
import { verdictBadge } from "../js/status.js";
import { numberCell, numberHead, table } from "../js/table.js";
import { COUNTING, FAMILIES, FRACTION, RULES, STATISTICS, statisticsOf, TERMS } from "../js/terms.js";
import { aside, badge } from "../js/ui.js";
import { MEASURANDS } from "../js/vocabulary.js";

const UNITLESS = ["geometric_sd", "shape"];

const rowHead = (...content) => h("th", { scope: "row" }, content);

/** @param {number} share From 0 to 1. */
const shareCell = (share) =>
  h("td", { class: "share" }, h("div", { class: "row" }, h("span", { class: "meter" }, h("span", { style: { width: `${100 * share}%` } })), h("span", { class: "number" }, percent(share))));

/** An estimate, and the unit it is shown in. */
function estimateOf({ statistics }, measurand, statistic) {
  return statistic === FRACTION ? [statistics[FRACTION], "%"] : [statistics[measurand][statistic], MEASURANDS[measurand].unit];
}

/** The 95 % interval on a line from 0 to `end`, beside the limit that the verdict tests. */
function gauge({ value, interval_95: interval }, limit, limitLabel, end) {
  if (!interval) return null;
  const at = (x) => `${(100 * x) / end}%`;
  return h(
    "div",
    { class: "gauge", "aria-hidden": true },
    h("span", { class: "interval", style: { left: at(interval[0]), width: at(interval[1] - interval[0]) } }),
    h("span", { class: "value", style: { left: at(value) } }),
    h("span", { class: "limit", style: { left: at(limit) } }, h("span", {}, limitLabel)),
  );
}

export function figures({ headline: { median, k, verdict, [FRACTION]: fraction } }) {
  const [size, share] = [estimateTexts(median, "nm"), estimateTexts(fraction, "%")];
  const figure = (title, id, value, ...rest) => h("div", {}, h("h3", {}, title), h("p", { class: "figure", id }, value), rest);
  const line = (text) => h("p", { class: "muted" }, text);
  return [
    figure(
      "Median minimum Feret diameter",
      "median",
      size.value,
      median.u != null && line(`95 % interval ${size.interval} (u = ${size.u}, k = ${fixed(k, 1)})`),
      gauge(median, 100, "100 nm", Math.max(200, 1.15 * median.interval_95?.[1])),
    ),
    figure("Particles at or below 100 nm", "fraction", share.value, fraction.u != null && line(`95 % interval ${share.interval}`), gauge(fraction, 0.5, "50 %", 1)),
    figure(verdict.title.text, "verdict", verdict.conclusion.text, verdict.reasons.length ? verdict.reasons.map(({ text }) => line(text)) : line(`Decision rule. ${verdict.rule.text}`)),
  ];
}

/** @param {(statistic: string) => void} choose Shows that statistic's budget. */
export function statisticsTable(summary, measurand, chosen, choose) {
  const row = (statistic) => {
    const { value, u, interval } = estimateTexts(...estimateOf(summary, measurand, statistic));
    const radio = h("input", { type: "radio", name: "statistic", "data-key": statistic, checked: statistic === chosen, onchange: () => choose(statistic) });
    const name = h("label", { class: "check", title: "Show its budget" }, radio, STATISTICS[statistic]);
    return h("tr", { class: statistic === chosen ? "current" : null }, rowHead(name), numberCell(h("strong", {}, value)), numberCell(u), numberCell(interval));
  };
  return table(["Statistic", ...["Value", "u", "95 % interval"].map(numberHead)], statisticsOf(measurand).map(row));
}

/** @param {() => void} editMethod */
export function budgetTable(summary, measurand, statistic, editMethod) {
  const [estimate, unit] = estimateOf(summary, measurand, statistic);
  const factor = unit === "%" ? 100 : 1;
  const decimals = decimalsFor(factor * estimate.value, factor * estimate.u) + 1;
  const text = (u) => withUnit(fixed(u == null ? null : factor * u, decimals), unit);
  const row = ([term, u]) => {
    const { label, meaning, entered } = TERMS[term];
    const enter = entered && h("button", { class: "link analyst-only", "data-key": term, "aria-label": `Enter the ${label.toLowerCase()} term`, onclick: editMethod }, "Enter it");
    const cells = u == null ? [h("td", { class: "number muted" }, "not evaluated"), h("td", {}, enter)] : [numberCell(text(u)), shareCell(estimate.u ? (u / estimate.u) ** 2 : 0)];
    return h("tr", {}, rowHead(label, " ", h("span", { class: "muted small meaning" }, meaning)), cells);
  };
  const total = h("tr", { class: "total" }, rowHead("Combined standard uncertainty"), numberCell(text(estimate.u)), h("td"));
  return table(["Term", numberHead("u"), "Share of the variance"], [...Object.entries(estimate.budget).map(row), total]);
}

export const caveats = (summary) =>
  summary.caveats.length > 0 && [h("h3", {}, "Caveats"), h("ul", { class: "muted small" }, summary.caveats.map(({ text }) => h("li", {}, text)))];

export function verdictsTable({ verdicts }) {
  const row = (verdict) => {
    const reasons = verdict.reasons.map(({ text }) => h("div", { class: "small reason" }, text));
    return h("tr", {}, rowHead(verdict.title.text, aside(verdict.rule.text), reasons), h("td", {}, verdictBadge(verdict)));
  };
  return table(["Criterion and decision rule", "Verdict"], verdicts.map(row));
}

/** @param {(status: string) => void} showParticles */
export function tallyTable({ counts, provenance: { method } }, showParticles) {
  const row = (status, label, count, sign = "") => {
    const link = h("button", { class: "link", "data-key": status || "detected", title: "List these particles", onclick: () => showParticles(status) }, label);
    return h("tr", { class: sign ? "step" : "total" }, rowHead(link), numberCell(sign, fixed(count)), shareCell(count / (counts.detected || 1)));
  };
  const steps = Object.entries(counts.excluded).filter(([, count]) => count);
  const rows = [
    row("", `Detected in ${plural(counts.images, "image")}`, counts.detected),
    ...steps.map(([status, count]) => row(status, COUNTING[status], count, "−")),
    row("counted", "Counted", counts.counted),
  ];
  const inFull = Math.floor(counts.counted_equivalent); // down, as in the verdicts and the report
  const wanted = method.counting_rule === "whole_outline" ? "fully imaged or masked" : "fully imaged";
  const note = [
    inFull < counts.counted && `A particle counts by its chance of being ${wanted}, so these ${fixed(counts.counted)} amount to ${fixed(inFull)} in full. `,
    `Under 10 px wide: ${fixed(counts.under_10_px)}. Edited: ${fixed(counts.edited)}.`,
  ];
  return [table(["Particles", numberHead("Number"), "Share"], rows), h("p", { class: "muted small note" }, note)];
}

export function rulesTable({ counting_rules: rules, statistics }) {
  const row = (rule) => {
    const sizes = ["d10", "d50", "d90"].map((name) => {
      const { value, u } = statistics.feret_min_nm[name];
      return numberCell(fixed(rule[name], decimalsFor(value ?? rule[name], u)));
    });
    const name = rowHead(h("span", { class: "check", title: RULES[rule.rule].meaning }, RULES[rule.rule].label, rule.chosen && badge("info", "in use", null)));
    return h("tr", { class: rule.chosen ? "total" : null }, name, numberCell(fixed(rule.counted)), sizes, numberCell(percent(rule[FRACTION], 1)));
  };
  return table(["Rule", ...["Counted", "D10 (nm)", "D50 (nm)", "D90 (nm)", "≤ 100 nm"].map(numberHead)], rules.map(row));
}

/** The version, and the models with the images that each outlined. */
export function provenance({ provenance: { version, models, images } }) {
  const describe = ({ name, checksum }) => {
    const names = images.filter((image) => image.model_checksum === checksum).map((image) => image.name).sort();
    return [" · model ", h("a", { href: pageUrl("models") }, name), ` (${checksum.slice(0, 12)})`, models.length > 1 && ` for ${someOf(names)}`];
  };
  return [`NanoMetrologIA ${version}`, models.map(describe)];
}

export function fitsTable({ fits }) {
  if (!fits.length) return h("p", { class: "muted note" }, "There are too few particles to fit a distribution.");
  const row = (fit) => {
    const parameters = Object.entries(fit.parameters).map(([name, value]) => `${name.replace("_", " ").replace("sd", "SD")} ${withUnit(significant(value), UNITLESS.includes(name) ? "" : "nm")}`);
    return h(
      "tr",
      { class: fit.best ? "total" : null },
      rowHead(h("span", { class: "check" }, FAMILIES[fit.family], fit.best && badge("info", "best", null))),
      h("td", {}, parameters.join(", ") || MISSING),
      numberCell(fixed(fit.ks_distance, 3)),
      numberCell(fixed(fit.anderson_darling, 2)),
      h("td", {}, fit.acceptable ? "Kept" : "Rejected"),
    );
  };
  const abbreviated = (short, title) => numberHead(h("abbr", { title }, short));
  return table(["Family", "Parameters", abbreviated("KS", "Kolmogorov-Smirnov distance"), abbreviated("A²", "Anderson-Darling statistic"), "Test at 5 %"], fits.map(row));
}
