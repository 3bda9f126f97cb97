/** The dialog for a sample's name, lot and notes. */
import { h } from "../js/dom.js";
import { dialog, field } from "../js/ui.js";

export const MAX_NAME_LENGTH = 200;

/**
 * @param {{ title: string, confirm: string, sample?: any, extra?: Element, submit: (values: any) => any }} options
 */
export function detailsDialog({ sample = {}, extra, ...options }) {
  const body = [
    field("Name", h("input", { name: "name", required: true, maxlength: MAX_NAME_LENGTH, value: sample.name })),
    field("Lot", h("input", { name: "lot", maxlength: MAX_NAME_LENGTH, value: sample.lot })),
    field("Notes", h("textarea", { name: "notes", rows: 3 }, sample.notes), "They are printed in the report."),
    extra,
  ];
  return dialog({ body, ...options });
}
