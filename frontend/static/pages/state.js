import { $, fill } from "../js/dom.js";

/** Show an empty, loading or error state in `#state` instead of `#result`; with null, show `#result`. @param {Element | null} state */
export function showState(state) {
  fill($("#state"), state);
  $("#state").hidden = !state;
  $("#result").hidden = Boolean(state);
}
