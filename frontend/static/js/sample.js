/** The sample that the page belongs to. Importing this module starts the headline in the sample's bar. */
import { api, coalesced, pageUrl } from "./api.js";
import { $, fill, h } from "./dom.js";
import { estimateTexts, fixed } from "./format.js";
import { statusBadge, verdictBadge } from "./status.js";
import { badge } from "./ui.js";

const RUNNING_POLL_MS = 1000;
const IDLE_POLL_MS = 5000;

export const sampleId = Number($("#sample-bar").dataset.sampleId);

/** @param {"images" | "editor" | "review" | "results" | "charts" | "audit"} page @param {import("./api.js").Query} [query] */
export const samplePage = (page, query) => pageUrl(`samples/${sampleId}/${page}`, query);

const listeners = new Set();
let sample = null;
let headline = null;
let unreachable = null;
let timer;

function show() {
  const figure = (label, ...value) => h("div", {}, h("dt", {}, label), h("dd", {}, value));
  const median = estimateTexts(headline?.d50, "nm");
  const figures = headline?.d50 && [
    figure("Median min. Feret (95 % interval)", h("strong", { id: "headline-d50" }, median.value), ` (${median.interval})`),
    figure("≤ 100 nm", estimateTexts(headline.fraction_below_100nm, "%").value),
    figure("Counted", fixed(headline.counted)),
  ];
  let status = headline?.verdict && verdictBadge(headline.verdict);
  if (sample && (sample.status === "running" || !figures)) status = statusBadge(sample);
  if (unreachable) status = h("span", { title: unreachable.message }, badge("bad", "Not up to date"));
  fill($("#headline"), figures && h("dl", {}, figures), status);
}

/** Ask for the result again. Call it after each edit; it never throws. Resolves to the API's Headline. */
export const refreshHeadline = coalesced(async () => {
  $("#headline").ariaBusy = "true";
  try {
    headline = await api.get(`/samples/${sampleId}/headline`);
    unreachable = null;
  } catch (error) {
    unreachable = error;
  }
  $("#headline").ariaBusy = "false";
  show();
  return headline;
});

/** Look at the sample now rather than at the next poll. Call it after starting work on the server. */
export const refreshSample = coalesced(async () => {
  clearTimeout(timer);
  const before = sample;
  try {
    sample = await api.get(`/samples/${sampleId}`);
    if (unreachable || headline?.revision !== sample.revision) refreshHeadline();
  } catch (error) {
    unreachable = error;
    show();
  }
  const state = (of) => JSON.stringify({ ...of, headline: null, headline_current: null });
  if (state(before) !== state(sample)) {
    $("#sample-name").textContent = $("#sample-name").title = sample.name;
    show();
    for (const listener of listeners) listener(sample);
  }
  if (!document.hidden) timer = setTimeout(refreshSample, sample?.status === "running" ? RUNNING_POLL_MS : IDLE_POLL_MS);
});

/** Call `listener` with the API's Sample, at first and whenever it changes. @param {(sample: any) => void} listener */
export function watchSample(listener) {
  listeners.add(listener);
  if (sample) listener(sample);
}

document.addEventListener("visibilitychange", () => document.hidden || refreshSample());
refreshSample();
