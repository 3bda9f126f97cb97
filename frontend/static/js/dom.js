/** Building the page. Strings always become text nodes, so a user's words cannot turn into markup. */

/** @typedef {Node | string | number | null | undefined | false | Child[]} Child */

/** @param {Child[]} children */
const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

/**
 * `h("a", { href, class: "button", onclick }, "Open")`. An attribute that is null, undefined or false is left out,
 * except that `aria-*` keeps "false". `style` is an object.
 * @param {string} tag
 * @param {Record<string, any>} [attributes]
 * @param {...Child} children
 * @returns {any}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

/** @param {string} selector @returns {any} */
export const $ = (selector) => document.querySelector(selector);

/** Replace an element's children. @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(...present(children));
}

/** An SVG element. @param {string} tag @param {Record<string, string>} attributes @param {...Child} children */
export function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, children);
  return element;
}

/** One of the icons named in frontend/vendoring/icons.txt. @param {string} name */
export function icon(name) {
  const href = new URL(`../vendor/icons.svg#${name}`, import.meta.url).href;
  return svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href }));
}

/** The value of a token of tokens.css, for canvases and charts. @param {string} name such as "accent" */
export const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
