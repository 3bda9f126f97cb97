/** Downloads that take a while or may be refused: a plain link would show neither. */
import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { meanwhile } from "./ui.js";

async function save(url) {
  const response = await fetch(url).catch(() => Promise.reject(new ApiError(0)));
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
  const [, name] = /filename\*=utf-8''([^;]+)/i.exec(response.headers.get("Content-Disposition"));
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: decodeURIComponent(name) }).click();
  URL.revokeObjectURL(href);
}

/** @param {string} url @param {string} what For the message shown meanwhile. */
export const download = (url, what) => meanwhile(`Preparing ${what}…`, save(url));
