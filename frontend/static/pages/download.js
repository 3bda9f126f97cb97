/** Downloads that take a while or may be refused: a plain link would show neither. */
import { ApiError } from "../js/api.js";
import { h } from "../js/dom.js";
import { toast } from "../js/ui.js";

/** @param {string} url @param {string} what For the message shown meanwhile. */
export async function download(url, what) {
  const waiting = toast(`Preparing ${what}…`, { lasting: true });
  try {
    const response = await fetch(url).catch(() => Promise.reject(new ApiError(0)));
    if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
    const [, name] = /filename\*=utf-8''([^;]+)/i.exec(response.headers.get("Content-Disposition"));
    const href = URL.createObjectURL(await response.blob());
    h("a", { href, download: decodeURIComponent(name) }).click();
    URL.revokeObjectURL(href);
  } finally {
    waiting.remove();
  }
}
