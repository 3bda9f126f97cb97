/** Fine-tuning, on the Models page: what it can learn from, starting it, and its progress. */
import { api, latest, may } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { dateTime, percent, plural } from "../js/format.js";
import { action, aside, dialog, field, notice, toast } from "../js/ui.js";

const POLL_MS = 1000;
const USUAL_MINUTES = 15;

const isActive = ({ status }) => ["queued", "running"].includes(status);
const imagesIn = (samples) => samples.reduce((sum, sample) => sum + sample.images, 0);

function startDialog({ samples, least_images: least }) {
  const boxes = samples.map(() => h("input", { type: "checkbox", checked: true }));
  const entry = ({ name, images, particles }, index) =>
    h("label", { class: "check" }, boxes[index], h("span", { class: "truncate" }, name, aside(`${plural(images, "reviewed image")}, ${plural(particles, "particle")}`)));
  const submit = ({ name, minutes }) => {
    const ticked = samples.filter((_, index) => boxes[index].checked);
    if (imagesIn(ticked) < least) throw new Error(`Tick samples with at least ${plural(least, "reviewed image")} between them.`);
    return api.post("/tunings", { name, minutes: Number(minutes), sample_ids: ticked.map(({ id }) => id) });
  };
  const body = [
    field("Name of the new model", h("input", { name: "name", required: true, maxlength: 100, autocomplete: "off" })),
    h("fieldset", {}, h("legend", {}, "Learn from"), h("div", { class: "checklist lessons" }, samples.map(entry))),
    field("Minutes", h("input", { type: "number", name: "minutes", required: true, min: 1, max: 600, value: USUAL_MINUTES }), "Analyses are slower meanwhile. You can close this page."),
  ];
  return dialog({ title: "Fine-tune a model", body, confirm: "Start", submit });
}

/** @param {any} options The API's options for a fine-tuning. */
function showReadiness({ unavailable, samples, least_images: least }) {
  const reviewed = imagesIn(samples);
  $("#reviewed").textContent = `${plural(reviewed, "reviewed image")} so far${reviewed < least ? `; it needs at least ${least}` : ""}`;
  fill($("#unavailable"), unavailable && notice("warn", unavailable.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part))));
  $("#tune").disabled = Boolean(unavailable) || reviewed < least;
}

/** Show the fine-tunings under way, and why the last one failed if it did. @param {(packId: number) => void} onDone */
export function followTunings(onDone) {
  /** Those under way, by id. Each keeps its elements, so that a click on Cancel is not lost to a redrawing. */
  const running = new Map();
  let timer;

  function start({ id, name, image_count: images, minutes }) {
    const [stage, bar] = [h("span"), h("progress", { "aria-label": `Fine-tuning ${name}` })];
    const cancel = may("analyst") && h("button", { onclick: action(() => api.post(`/tunings/${id}/cancel`).then(load)) }, "Cancel");
    const element = notice("info", [h("strong", {}, name), ` is learning from ${plural(images, "image")}, for about ${plural(minutes, "minute")}. `, stage, bar], cancel);
    $("#tunings").append(element);
    running.set(id, { element, stage, bar });
  }

  function update(tuning) {
    const { id, name, status, progress } = tuning;
    if (isActive(tuning) && !running.has(id)) start(tuning);
    if (!running.has(id)) return;
    const { element, stage, bar } = running.get(id);
    stage.textContent = status === "queued" ? "Waiting to start." : `${tuning.stage || "Starting"}; ${percent(progress)} of the whole run is done.`;
    bar.value = progress;
    if (isActive(tuning)) return;
    element.remove();
    running.delete(id);
    if (status === "cancelled") toast(`The fine-tuning of “${name}” was cancelled.`);
    if (status !== "done") return;
    toast(`“${name}” is ready. Read its scores before you use it.`);
    onDone(tuning.pack_id);
  }

  const load = latest(
    async (signal) => {
      clearTimeout(timer);
      const { items } = await api.get("/tunings", {}, signal);
      items.forEach(update);
      const [last] = items;
      settle(last?.status === "failed" && `The fine-tuning of “${last.name}”, started ${dateTime(last.created_at)}, failed. ${last.error}`);
    },
    (error) => settle(error.message),
  );

  /** @param {string | false} problem */
  function settle(problem) {
    fill($("#failure"), problem && notice("bad", problem));
    if (running.size) timer = setTimeout(load, POLL_MS);
  }

  const options = () => api.get("/tunings/options");
  $("#tune").addEventListener("click", action(async () => (await startDialog(await options())) && load()));
  action(() => options().then(showReadiness))();
  load();
}
