/** Toasts, dialogs, menus and the empty, loading and error states. */
import { $, fill, h, icon } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */
/** @typedef {"info" | "good" | "warn" | "bad"} Tone */

const TONE_ICONS = { info: "info", good: "circle-check", warn: "triangle-alert", bad: "circle-alert" };

/**
 * A passing message. An error stays until it is dismissed. Returns the element, to `remove()` it sooner.
 * @param {string} message
 * @param {{ error?: boolean, lasting?: boolean, action?: { label: string, run: () => void } }} [options]
 */
export function toast(message, { error = false, lasting = error, action } = {}) {
  const close = () => element.remove();
  const element = h(
    "div",
    { class: error ? "toast bad" : "toast", role: error ? "alert" : null },
    h("span", {}, message),
    action && h("button", { onclick: () => (close(), action.run()) }, action.label),
    h("button", { class: "square", "aria-label": "Dismiss", onclick: close }, icon("x")),
  );
  for (const earlier of [...$("#toasts").children]) if (earlier.textContent === element.textContent) earlier.remove();
  $("#toasts").append(element);
  if (!lasting) setTimeout(close, 6000);
  return element;
}

/** Show a message until `work` has settled. @template T @param {string} message @param {Promise<T>} work */
export function meanwhile(message, work) {
  const waiting = toast(message, { lasting: true });
  return work.finally(() => waiting.remove());
}

/** An event handler that ignores repeats while it works, and shows its failure. @param {(event: any) => any} work */
export function action(work) {
  let working = false;
  return async (event) => {
    if (working) return;
    const control = event?.currentTarget;
    working = true;
    control?.setAttribute("aria-busy", "true");
    try {
      await work(event);
    } catch (error) {
      toast(error.message, { error: true });
    } finally {
      working = false;
      control?.removeAttribute("aria-busy");
    }
  };
}

/**
 * A modal form. When `submit` throws, its message is shown and the dialog stays open with what was typed.
 * @param {{ title: string, body: Child, confirm?: string, danger?: boolean, wide?: boolean,
 *   submit?: (values: Record<string, any>) => any }} options Without `confirm` it has only a Close button.
 * @returns {Promise<boolean>} Whether it was confirmed.
 */
export function dialog({ title, body, confirm, danger = false, wide = false, submit }) {
  const problem = h("div", { hidden: true, role: "alert" });
  const accept = confirm && h("button", { class: danger ? "danger" : "primary" }, confirm);
  const cancel = h("button", { type: "button", onclick: () => element.close() }, confirm ? "Cancel" : "Close");
  const form = h("form", {}, h("h2", {}, title), body, problem, h("footer", {}, cancel, accept));
  const element = h("dialog", { class: wide ? "wide" : null, "aria-label": title }, form);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (accept?.ariaBusy === "true") return;
    accept?.setAttribute("aria-busy", "true");
    try {
      await submit?.(Object.fromEntries(new FormData(form)));
      element.close("confirmed");
    } catch (error) {
      fill(problem, notice("bad", error.message));
      problem.hidden = false;
      problem.scrollIntoView({ block: "nearest" });
    }
    accept?.removeAttribute("aria-busy");
  });
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => {
    element.addEventListener("close", () => {
      element.remove();
      resolve(element.returnValue === "confirmed");
    });
  });
}

/** @param {string} label @param {Element} control @param {Child} [hint] */
export const field = (label, control, hint) =>
  h("label", { class: "field" }, h("span", {}, label), control, hint && h("small", {}, hint));

/** A line of small print, or nothing if there is no text. @param {Child} text */
export const aside = (text) => text && h("div", { class: "muted small" }, text);

/** @param {Record<string, any>} attributes @param {[string | number, string][]} options Values and labels. */
export const select = ({ value, ...attributes }, options) =>
  h("select", attributes, options.map(([key, label]) => h("option", { value: key, selected: key === value }, label)));

/**
 * A button that opens a list of links and commands. In `items`, "-" is a rule between groups and false is skipped.
 * @param {HTMLButtonElement} button
 * @param {({ label: string, icon?: string, href?: string, download?: boolean, run?: () => any } | "-" | false)[]} items
 */
export function menu(button, items) {
  const entry = (item) => {
    if (item === "-") return h("hr");
    const content = [item.icon && icon(item.icon), item.label];
    return item.href
      ? h("a", { href: item.href, download: item.download }, content)
      : h("button", { type: "button", onclick: action(item.run) }, content);
  };
  const list = h("div", { class: "menu", popover: true }, items.filter(Boolean).map(entry));
  const entries = [...list.querySelectorAll("a, button")];
  button.popoverTargetElement = list;
  list.addEventListener("click", () => list.hidePopover(), { capture: true });
  list.addEventListener("beforetoggle", () => {
    const { top, bottom, right } = button.getBoundingClientRect();
    const { clientWidth, clientHeight } = document.documentElement;
    const below = clientHeight - bottom > Math.min(top, 32 * items.length);
    list.style.inset = `${below ? `${bottom + 4}px` : "auto"} ${clientWidth - right}px ${below ? "auto" : `${clientHeight - top + 4}px`} auto`;
    list.style.maxHeight = `${(below ? clientHeight - bottom : top) - 12}px`;
  });
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !list.matches(":popover-open")) return;
    event.preventDefault();
    entries.at((entries.indexOf(document.activeElement) + step) % entries.length).focus();
  };
  return h("span", { onkeydown }, button, list);
}

/** @param {Tone | ""} tone @param {string} text @param {string | null} [symbol] An icon's name, or "spinner". */
export function badge(tone, text, symbol = TONE_ICONS[tone]) {
  const mark = symbol === "spinner" ? h("span", { class: "spinner" }) : symbol && icon(symbol);
  return h("span", { class: `badge ${tone}` }, mark, text);
}

/** @param {Tone} tone @param {Child} text @param {...Child} actions */
export const notice = (tone, text, ...actions) =>
  h("div", { class: `notice ${tone}` }, icon(TONE_ICONS[tone]), h("span", {}, text), actions);

/** @param {string} symbol @param {string} title @param {Child} text @param {...Child} actions */
export const emptyState = (symbol, title, text, ...actions) =>
  h("div", { class: "state" }, icon(symbol), h("h2", {}, title), h("p", {}, text), h("div", { class: "row" }, actions));

export const loadingState = (text = "Loading…") =>
  h("div", { class: "state", role: "status" }, h("span", { class: "spinner" }), h("p", {}, text));

/** @param {Error} error @param {() => any} retry */
export const errorState = (error, retry = () => location.reload()) =>
  emptyState("circle-alert", "This could not be loaded", error.message, h("button", { onclick: retry }, "Try again"));
