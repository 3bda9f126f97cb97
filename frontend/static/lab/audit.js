/** A sample's record: its approval, what the edits did, and who changed what. */
import { coalesced, latest } from "../js/api.js";
import { $, fill } from "../js/dom.js";
import { sampleId, watchSample } from "../js/sample.js";
import { errorState } from "../js/ui.js";
import { showApproval } from "./approval.js";
import { showEditEffect } from "./edit-effect.js";
import { trail } from "./trail.js";

let sample;
const approval = latest((signal) => showApproval(sample, signal), (error) => fill($("#approval"), errorState(error, approval)));
const effect = coalesced(() => showEditEffect().catch((error) => fill($("#effect"), errorState(error, effect))));
const events = trail(sampleId);

watchSample((changed) => {
  sample = changed;
  approval();
  effect();
  events();
});
