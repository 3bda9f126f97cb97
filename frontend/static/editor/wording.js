/** The names on screen of the API's kinds of edit, and of keys. */

const EDIT_NAMES = {
  add_at: "Add",
  add_in_box: "Add",
  draw: "Draw",
  reshape: "Move vertex",
  brush: "Brush",
  erase: "Erase",
  split: "Split",
  merge: "Merge",
  delete: "Delete",
  set_class: "Set class",
  confirm: "Confirm class",
  set_material: "Set material",
  set_score: "Set score",
  restore: "Restore",
  restore_all: "Restore all",
  exclude_region: "Exclude region",
  include_region: "Include region",
  exclude_image: "Exclude image",
  include_image: "Include image",
  undo: "Undo",
  redo: "Redo",
};

/** @param {string} kind */
export const editName = (kind) => EDIT_NAMES[kind] ?? kind;

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Delete: "Del", Escape: "Esc" };

/** @param {string} key */
export const keyName = (key) => KEY_NAMES[key] ?? (/Mac/.test(navigator.platform) ? key.replace("Ctrl+", "⌘") : key);
