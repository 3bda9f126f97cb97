/** Runs the command that a key stands for. */
import { $ } from "../js/dom.js";
import { COMMANDS, isEnabled } from "./commands.js";
import { holdToPan } from "./pointer.js";

/** Keys that a focused button, slider or list needs for itself. */
const CONTROL_KEYS = /^(Enter| |Arrow\w+|Page\w+)$/;

/** As the table of commands writes it. Command on a Mac counts as Ctrl. @param {KeyboardEvent} event */
function nameOf({ key, code, ctrlKey, metaKey, shiftKey, altKey }) {
  // Brackets need AltGr or Option on many layouts, and AltGr arrives as Ctrl and Alt.
  if (altKey) return /^[[\]]$/.test(key) ? key : null;
  const control = ctrlKey || metaKey ? "Ctrl+" : "";
  // On a Cyrillic or Greek layout, letters go by position.
  const letter = /^[a-z]$/i.test(key) ? key.toUpperCase() : /^\p{L}$/u.test(key) && /^Key(.)$/.exec(code)?.[1];
  if (letter) return `${control}${shiftKey ? "Shift+" : ""}${letter}`;
  // The class keys go by position, because a French keyboard's digits need Shift.
  return control + (/^Digit[0-6]$/.test(code) && key !== "+" && key !== "=" ? code.at(-1) : key);
}

document.addEventListener("keydown", (event) => {
  const target = /** @type {Element} */ (event.target);
  if ($("dialog[open], :popover-open")) return;
  if (target.matches('input[type="number"]')) return void (event.key === "Escape" && $("#map").focus());
  if (target.matches("a, button, input, select") && CONTROL_KEYS.test(event.key)) return;
  if (event.key === " ") {
    event.preventDefault();
    holdToPan(true);
    return;
  }
  const name = nameOf(event);
  const command = Object.values(COMMANDS).find((candidate) => candidate.keys.includes(name) && isEnabled(candidate));
  if (!command) return;
  event.preventDefault();
  if (command.repeats || !event.repeat) command.run();
  if (name.startsWith("Arrow") || name.endsWith("T")) $("#crosshair").hidden = false;
});

document.addEventListener("keyup", (event) => event.key === " " && holdToPan(false));
addEventListener("blur", () => holdToPan(false));
$("#map").addEventListener("pointermove", () => ($("#crosshair").hidden = true));

// A clicked button leaves the focus on the image, so that Enter and Space go on meaning "confirm" and "pan".
$("#editor").addEventListener("mousedown", (event) => {
  if (!event.target.closest("button")) return;
  event.preventDefault();
  $("#map").focus();
});
