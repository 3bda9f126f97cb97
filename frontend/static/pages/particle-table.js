/** A sample's particles. The server sorts, filters and pages them, so any number stays quick. */
import { api, latest } from "../js/api.js";
import { fill, h, icon } from "../js/dom.js";
import { fixed, plusMinus } from "../js/format.js";
import { sampleId, samplePage } from "../js/sample.js";
import { numberCell, pager, refill, table } from "../js/table.js";
import { COUNTING, MEASURAND_OPTIONS, WEIGHT } from "../js/terms.js";
import { emptyState, errorState, loadingState, select } from "../js/ui.js";
import { CLASSES, classLabel, MEASURANDS, measurandTitle } from "../js/vocabulary.js";
import { decimalInput, parseDecimal } from "./decimal.js";

const PAGE_SIZE = 15;
const USUAL_MEASURANDS = ["feret_min_nm", "ecd_nm", "feret_max_nm", "aspect_ratio"];

/** @param {Element} card @returns {{ show: (images: any[]) => void, showStatus: (status: string) => void }} */
export function particleTable(card) {
  const order = { sort: null, descending: false };
  let offset = 0;
  const imageFilter = select({ name: "image_id", "aria-label": "Image" }, [["", "All images"]]);
  const classOptions = Object.entries(CLASSES).map(([name, { label }]) => [name, label]);
  const filters = h(
    "form",
    { class: "row wrap filters", oninput: () => filters.checkValidity() && goTo(0), onsubmit: (event) => event.preventDefault() },
    imageFilter,
    select({ name: "class", "aria-label": "Class" }, [["", "All classes"], ...classOptions]),
    select({ name: "status", "aria-label": "Counting" }, [["", "Counted or not"], ...Object.entries(COUNTING)]),
    select({ name: "measurand", "aria-label": "Measurand to filter by" }, MEASURAND_OPTIONS),
    decimalInput({ name: "min", "aria-label": "From", placeholder: "from" }),
    decimalInput({ name: "max", "aria-label": "Below", placeholder: "below" }),
    h("label", { class: "check" }, h("input", { type: "checkbox", name: "edited", value: "true" }), "Edited"),
  );
  const content = h("div", {}, loadingState());
  fill(card, h("header", {}, h("h2", {}, "Particles"), filters), content);

  function head(column, title, style) {
    const sorted = order.sort === column;
    const onclick = () => (Object.assign(order, { sort: column, descending: sorted && !order.descending }), goTo(0));
    const button = h("button", { class: "sort", "data-key": column, onclick }, title, sorted && icon(order.descending ? "arrow-down" : "arrow-up"));
    return h("th", { scope: "col", class: style, "aria-sort": sorted ? (order.descending ? "descending" : "ascending") : null }, button);
  }

  function row(particle, measurands) {
    const link = h("a", { class: "row", href: samplePage("editor", { image: particle.image_id, particle: particle.id }), title: `Open particle ${particle.id} of ${particle.image}` });
    fill(link, h("span", { class: "truncate" }, particle.image), `#${particle.id}`);
    const marks = [particle.under_10_px && "under 10 px", particle.measured_whole && "whole outline", particle.edited && "edited"].filter(Boolean);
    const counting = particle.weight > 0 && particle.weight < 0.5 ? "Counted in part" : COUNTING[particle.status];
    return h(
      "tr",
      {},
      h("th", { scope: "row", class: "particle" }, link),
      h("td", { class: "tight" }, classLabel(particle.class)),
      h("td", {}, counting, marks.length > 0 && h("span", { class: "muted small" }, ` · ${marks.join(", ")}`)),
      numberCell(fixed(particle.p_fully_imaged, 2)),
      numberCell(fixed(particle.weight, 2)),
      measurands.map((name) => numberCell(plusMinus(particle[name], particle[`u_${name}`]))),
    );
  }

  const loadRows = latest(
    async (signal) => {
      if (!filters.checkValidity()) return;
      const values = Object.fromEntries(new FormData(filters));
      const query = { ...values, ...order, min: parseDecimal(values.min), max: parseDecimal(values.max), offset, limit: PAGE_SIZE };
      const page = await api.get(`/samples/${sampleId}/particles`, query, signal);
      if (!page.items.length && offset) return goTo(0);
      if (!page.total) return fill(content, emptyState("funnel", "No particle matches", "Widen the filters above."));
      const measurands = Object.keys(MEASURANDS).filter((name) => USUAL_MEASURANDS.includes(name) || name === values.measurand);
      const numbers = [["p_fully_imaged", "P(fully imaged)"], ["weight", "Weight"], ...measurands.map((name) => [name, measurandTitle(name)])];
      const heads = [head("image", "Particle"), head("class", "Class"), head("status", "Counting"), ...numbers.map((column) => head(...column, "number"))];
      const foot = h("footer", { class: "row" }, h("span", { class: "muted small spacer" }, `± is a standard uncertainty (k = 1). ${WEIGHT}`), pager(page, goTo));
      refill(content, table(heads, page.items.map((particle) => row(particle, measurands))), foot);
    },
    (error) => fill(content, errorState(error, loadRows)),
  );

  function goTo(newOffset) {
    offset = newOffset;
    loadRows();
  }

  return {
    show(images) {
      const options = images.map(({ id, name }) => h("option", { value: id, selected: `${id}` === imageFilter.value }, name));
      fill(imageFilter, imageFilter.firstChild, options);
      loadRows();
    },
    showStatus(status) {
      filters.reset();
      filters.elements.status.value = status;
      goTo(0);
      card.focus({ preventScroll: true });
      card.scrollIntoView();
    },
  };
}
