/** What the forms for signing in and for accepting an invitation share. */
import { $, fill } from "../js/dom.js";
import { notice } from "../js/ui.js";

/** @param {Error} error */
export function showProblem(error) {
  fill($("#problem"), notice("bad", error.message));
  $("#problem").hidden = false;
}

/** @param {(values: Record<string, any>) => Promise<void>} submit It leaves the page, or throws. */
export function onSubmit(submit) {
  const [form, button] = [$("form"), $("form button")];
  button.disabled = false;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    await submit(Object.fromEntries(new FormData(form))).catch(showProblem);
    button.ariaBusy = "false";
  });
}

/** A new password that was typed twice. @param {Record<string, any>} values */
export function confirmed({ password, again }) {
  if (password !== again) throw new Error("The two new passwords differ. Type them again.");
  return password;
}
