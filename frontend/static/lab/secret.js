import { h, icon } from "../js/dom.js";
import { dialog } from "../js/ui.js";

/** Show a token or an invitation, once. @param {string} title @param {string} advice @param {string} secret */
export function showSecret(title, advice, secret) {
  const text = h("input", { class: "secret", readonly: true, value: secret, "aria-label": title, onfocus: () => text.select() });
  const copy = () => {
    text.select();
    // `navigator.clipboard` is missing on plain HTTP.
    if (document.execCommand("copy")) button.lastChild.textContent = "Copied";
  };
  const button = h("button", { type: "button", onclick: copy }, icon("copy"), "Copy");
  return dialog({ title, body: [h("p", {}, advice), h("div", { class: "row" }, text, button)] });
}
