/** The particles behind a part of a chart, as pictures that lead to the editor. */
import { api, apiUrl, latest } from "../js/api.js";
import { fill, h } from "../js/dom.js";
import { fixed, significant, withUnit } from "../js/format.js";
import { sampleId, samplePage } from "../js/sample.js";
import { pager, refill } from "../js/table.js";
import { dialog, emptyState, errorState, loadingState } from "../js/ui.js";
import { classLabel, MEASURANDS } from "../js/vocabulary.js";

const PAGE_SIZE = 24;

/** @param {{ title: string, query: import("../js/api.js").Query }} selection @param {string} measurand */
export function showGallery({ title, query }, measurand) {
  const body = h("div", {}, loadingState());
  let offset = 0;
  const tile = (particle) =>
    h(
      "a",
      { href: samplePage("editor", { image: particle.image_id, particle: particle.id }) },
      h("img", { src: apiUrl(`/images/${particle.image_id}/particles/${particle.id}/crop.png`), alt: `${particle.image} #${particle.id}` }),
      h("strong", {}, withUnit(significant(particle[measurand]), MEASURANDS[measurand].unit)),
      classLabel(particle.class),
      h("span", { class: "muted" }, particle.weight ? `Weight ${fixed(particle.weight, 2)}` : "Not counted"),
    );
  const load = latest(
    async (signal) => {
      const page = await api.get(`/samples/${sampleId}/particles`, { ...query, offset, limit: PAGE_SIZE }, signal);
      if (!page.total) return fill(body, emptyState("funnel", "No particles", "There is none in this part of the chart."));
      refill(body, h("div", { class: "gallery" }, page.items.map(tile)), page.total > PAGE_SIZE && pager(page, (to) => ((offset = to), load())));
    },
    (error) => fill(body, errorState(error, load)),
  );
  load();
  return dialog({ title, body, wide: true });
}
