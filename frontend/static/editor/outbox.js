/**
 * Edits on their way to the server, sent one at a time and in order.
 *
 * Each is in local storage until the server has answered, so it outlives a reload or a crash. Its key lets the server
 * apply it once, however often and from however many tabs it is sent.
 */
import { api, ApiError } from "../js/api.js";
import { $ } from "../js/dom.js";
import { refreshHeadline } from "../js/sample.js";
import { toast } from "../js/ui.js";
import { catchUp } from "./images.js";
import { applyChanges, emit, state } from "./store.js";
import { editName } from "./wording.js";

/** @typedef {{ key: string, order: number, imageId: number, slot: string, revision: number, edit: import("./store.js").Edit }} Entry */

const RETRY_MS = [1000, 2000, 4000, 8000];
const SILENCE_MS = 30_000;
/** Answers that would be the same next time. Anything else, a lapsed sign-in included, is worth another try. */
const REFUSALS = [400, 403, 404, 409, 413, 422];

/** The server does not hold edits with the same page id against one another when it looks for conflicts. */
const pageId = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);

export const outbox = {
  /** @type {Entry[]} */
  entries: [],
  /** @type {Error | null} Why the first entry has not gone through. */
  failure: null,
  /** False once the browser has refused to store an entry. */
  durable: true,
};

/** @type {Map<string, (answer: any) => void>} */
const waiting = new Map();
let lastOrder = 0;
let sending = false;
let attempts = 0;
let timer;

/** The open image's edits that the server has not yet answered. */
export const unsavedEdits = () => outbox.entries.filter(({ imageId }) => imageId === state.image?.id).map(({ edit }) => edit);

/** The time of upload tells this image from one with the same id in another database served at this address. */
const slotPrefix = (image) => `nanometrologia.edit ${$("#editor").dataset.userId} ${image.id} ${image.created_at} `;

/** @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    outbox.durable = false;
  }
}

/**
 * Save an edit of the open image; "undo" and "redo" count as kinds.
 * @param {import("./store.js").Edit} edit
 * @returns {Promise<any>} The server's answer, or null if it refused.
 */
export function save(edit) {
  const order = (lastOrder = Math.max(lastOrder + 1, Date.now()));
  const key = `${pageId}:${order}`;
  const { image, revision } = state;
  const entry = { key, order, imageId: image.id, slot: slotPrefix(image) + key, revision, edit };
  withStorage((storage) => storage.setItem(entry.slot, JSON.stringify(entry)));
  outbox.entries.push(entry);
  if (!outbox.failure) flush();
  emit("outbox");
  return new Promise((resolve) => waiting.set(key, resolve));
}

/** Send what an earlier visit left unsaved. Call it once the sample's images are known. */
export function resume() {
  const prefixes = state.images.map(slotPrefix);
  withStorage((storage) => {
    const slots = Object.keys(storage).filter((slot) => prefixes.some((prefix) => slot.startsWith(prefix)));
    outbox.entries = slots.map((slot) => JSON.parse(storage.getItem(slot))).sort((a, b) => a.order - b.order);
  });
  flush();
  emit("outbox");
}

/** @param {Entry} entry */
function send({ key, imageId, revision, edit }) {
  const stamp = { key, base_revision: revision };
  const request = ["undo", "redo"].includes(edit.kind)
    ? api.post(`/images/${imageId}/${edit.kind}`, stamp)
    : api.post(`/images/${imageId}/edits`, { ...edit, ...stamp });
  return new Promise((resolve, reject) => {
    const silence = setTimeout(() => reject(new ApiError(0)), SILENCE_MS);
    request.then(resolve, reject).finally(() => clearTimeout(silence));
  });
}

/** @param {Entry} entry @param {any} answer */
function settle(entry, answer) {
  outbox.entries = outbox.entries.filter((other) => other !== entry);
  outbox.failure = null;
  attempts = 0;
  withStorage((storage) => storage.removeItem(entry.slot));
  waiting.get(entry.key)?.(answer);
  waiting.delete(entry.key);
  emit("outbox");
}

/** Give an entry up. The undo meant for it goes too, or it would take back an earlier edit. @param {Entry} entry */
export function discard(entry) {
  let depth = ["undo", "redo"].includes(entry.edit.kind) ? 0 : 1;
  for (const later of outbox.entries.slice(outbox.entries.indexOf(entry) + 1)) {
    if (!depth || later.imageId !== entry.imageId) continue;
    depth += later.edit.kind === "undo" ? -1 : 1;
    if (!depth) settle(later, null);
  }
  settle(entry, null);
}

/** Send everything now. */
export async function flush() {
  if (sending) return;
  sending = true;
  clearTimeout(timer);
  while (outbox.entries.length) {
    const [entry] = outbox.entries;
    const { answer, error } = await send(entry).then((answer) => ({ answer }), (error) => ({ error }));
    if (answer) {
      applyChanges(entry.imageId, answer);
      settle(entry, answer);
      if (answer.notice) toast(answer.notice);
      refreshHeadline();
      emit("saved");
    } else if (REFUSALS.includes(error.status)) {
      discard(entry);
      const conflict = error.code === "conflict";
      toast(conflict ? error.message : `${editName(entry.edit.kind)} not applied. ${error.message}`, { error: conflict });
      if (conflict) await catchUp();
    } else if (outbox.entries.includes(entry)) {
      outbox.failure = error;
      timer = setTimeout(flush, RETRY_MS[Math.min(attempts++, RETRY_MS.length - 1)]);
      emit("outbox");
      break;
    }
  }
  sending = false;
}

addEventListener("online", flush);
// Other pages do not send the outbox, so their figures would lack these edits.
addEventListener("beforeunload", (event) => outbox.entries.length && event.preventDefault());
