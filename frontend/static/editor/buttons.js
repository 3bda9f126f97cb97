/** Buttons that run a command, show its key and follow its state. */
import { h, icon } from "../js/dom.js";
import { COMMANDS, isEnabled } from "./commands.js";
import { on } from "./store.js";
import { keyName } from "./wording.js";

/** @type {(() => void)[]} */
const updates = [];

/**
 * @param {string} name A key of `COMMANDS`.
 * @param {string} [className] With "square" it shows the icon alone.
 * @param {import("../js/dom.js").Child} [content] In place of the icon, label and key.
 */
export function commandButton(name, className = "quiet square", content = undefined) {
  const command = COMMANDS[name];
  const key = keyName(command.keys[0]);
  const plain = !content;
  content ??= [icon(command.icon), !className.includes("square") && [h("span", {}, command.label), h("kbd", {}, key)]];
  const button = h("button", { class: className, "aria-label": command.label, onclick: () => command.run() }, content);
  // A button with content of its own says something to a viewer too.
  if (command.edits && plain) button.classList.add("analyst-only");
  const update = () => {
    button.disabled = !isEnabled(command);
    button.title = `${command.hint?.() ?? command.label} (${key})`;
    if (command.pressed) button.ariaPressed = String(command.pressed());
  };
  updates.push(update);
  update();
  return button;
}

on(["images", "cover", "opened", "outlines", "selection", "appearance", "contrast", "tool", "outbox"], () => updates.forEach((update) => update()));
