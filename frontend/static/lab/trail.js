/** The audit trail as a table that can be searched and paged, in `#trail`. */
import { api, latest, pageUrl } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { pager, refill, table } from "../js/table.js";
import { errorState } from "../js/ui.js";

const PAGE = 25;

const moment = (iso) => new Date(iso).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
const inWords = (action) => action[0].toUpperCase() + action.slice(1).replaceAll("_", " ");

function sampleOf({ sample_id: id, sample_name: name }) {
  if (id) return h("a", { href: pageUrl(`samples/${id}/audit`) }, name);
  return name && [name, h("span", { class: "muted" }, " (deleted)")];
}

/** Returns the function that loads it. @param {number} [sampleId] Without one, the whole laboratory's. */
export function trail(sampleId) {
  let offset = 0;
  const heads = ["When", "Who", "What", !sampleId && "Sample", "Image", "Detail"].filter(Boolean);
  const row = (event) =>
    h(
      "tr",
      {},
      h("td", { class: "tight", title: event.created_at }, moment(event.created_at)),
      h("td", { class: "subject" }, event.author),
      h("td", { class: "tight" }, inWords(event.action)),
      !sampleId && h("td", { class: "subject" }, sampleOf(event)),
      h("td", { class: "subject" }, event.image_name),
      h("td", { class: "detail" }, event.detail),
    );
  const load = latest(
    async (signal) => {
      const query = { q: $("#search").value, offset, limit: PAGE };
      const page = await api.get(sampleId ? `/samples/${sampleId}/audit` : "/audit", query, signal);
      if (!page.total) return fill($("#trail"), h("p", { class: "none-yet muted" }, "No event has these words."));
      refill($("#trail"), table(heads, page.items.map(row)), page.total > PAGE && pager(page, go));
    },
    (error) => fill($("#trail"), errorState(error, load)),
  );
  const go = (to) => ((offset = to), load());
  $("#search").addEventListener("input", () => go(0));
  return load;
}
