/** Tables, and the buttons that page through a long one. */
import { fill, h, icon } from "./dom.js";
import { fixed } from "./format.js";

/** @param {import("./dom.js").Child} content */
export const numberCell = (...content) => h("td", { class: "number" }, content);

/** @param {string} title */
export const numberHead = (title) => h("th", { class: "number", scope: "col" }, title);

/** @param {(string | Element)[]} heads An empty string heads a column of buttons. @param {Element | Element[]} rows */
export function table(heads, rows) {
  const head = (title) => h("th", { scope: "col" }, title || h("span", { class: "visually-hidden" }, "Actions"));
  const cells = heads.map((title) => (typeof title === "string" ? head(title) : title));
  const body = Array.isArray(rows) ? h("tbody", {}, rows) : rows;
  return h("div", { class: "scroll" }, h("table", {}, h("thead", {}, h("tr", {}, cells)), body));
}

/**
 * A table body that redraws only the rows whose item changed. Polling thus leaves the others alone; a row that is
 * redrawn keeps the focus by `data-key`, and one whose menu is open waits until it closes.
 * @param {(item: any) => Element} rowOf Items have an `id`.
 */
export function liveRows(rowOf) {
  const body = h("tbody");
  /** @type {Map<number, { row: Element, drawn: string }>} */
  let shown = new Map();
  let items = [];

  function current(item) {
    const [old, drawn] = [shown.get(item.id), JSON.stringify(item)];
    if (!old) return { row: rowOf(item), drawn };
    if (old.drawn === drawn || old.row.querySelector(":popover-open")) return old;
    const { className, children } = rowOf(item);
    old.row.className = className;
    refill(old.row, [...children]);
    return { row: old.row, drawn };
  }

  function update(newItems) {
    items = newItems;
    const next = new Map(items.map((item) => [item.id, current(item)]));
    for (const [id, { row }] of shown) if (!next.has(id)) row.remove();
    [...next.values()].forEach(({ row }, index) => body.children[index] === row || body.insertBefore(row, body.children[index] ?? null));
    shown = next;
  }

  body.addEventListener("toggle", () => update(items), { capture: true });
  return { body, update };
}

/** Fill `element`, and give the focus back to the control with the same `data-key`, or to the way back from a last page. */
export function refill(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, ...children);
  if (key) (element.querySelector(`[data-key="${key}"]:enabled`) ?? element.querySelector(".pager :enabled"))?.focus();
}

/** @param {{ offset: number, limit: number, total: number }} page @param {(offset: number) => void} go */
export function pager({ offset, limit, total }, go) {
  const step = (label, symbol, to, disabled) =>
    h("button", { type: "button", class: "square", "aria-label": label, "data-key": symbol, disabled, onclick: () => go(to) }, icon(symbol));
  return h(
    "div",
    { class: "row pager" },
    h("span", { class: "muted" }, fixed(offset + 1), limit > 1 && ` to ${fixed(Math.min(total, offset + limit))}`, ` of ${fixed(total)}`),
    step("Previous page", "chevron-left", Math.max(0, offset - limit), offset === 0),
    step("Next page", "chevron-right", offset + limit, offset + limit >= total),
  );
}
