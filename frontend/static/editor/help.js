/** The help sheet. */
import { h } from "../js/dom.js";
import { dialog } from "../js/ui.js";
import { keyName } from "./wording.js";

const MOUSE = [
  ["Zoom", "Wheel"],
  ["Pan with any tool", "Right-drag", "Space+drag"],
  ["Select more", "Shift+click", "Shift+drag"],
  ["Remove a vertex or region", "Alt+click"],
];

const MARKS = [
  ["solid", "Fully imaged"],
  ["thin", "Not fully imaged"],
  ["dashed", "Hidden part, as estimated"],
  ["filled", "Edited by a person"],
  ["grey", "Cut, excluded or left-out silica"],
  ["dotted", "The model's own outline"],
];

/** @param {string} title @param {Node[]} rows */
const section = (title, rows) => h("section", {}, h("h3", {}, title), h("dl", {}, rows));
const row = (label, ...marks) => h("div", {}, h("dt", {}, label), h("dd", {}, marks));
const keyRow = (label, ...keys) => row(label, keys.map((key) => h("kbd", {}, keyName(key))));

/** @param {import("./commands.js").Command[]} commands */
export function showHelp(commands) {
  const groups = [...new Set(commands.map((command) => command.group))].map((group) =>
    section(group, commands.filter((command) => command.group === group).map(({ label, keys }) => keyRow(label, ...keys))),
  );
  const mouse = section("Mouse", MOUSE.map((entry) => keyRow(...entry)));
  const marks = section("Outlines", MARKS.map(([mark, label]) => row(label, h("span", { class: `mark ${mark}` }))));
  dialog({ title: "Keys and help", wide: true, body: h("div", { class: "help" }, groups, mouse, marks) });
}
