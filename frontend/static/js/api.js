/** The public REST API. Addresses are relative to this file, so the application works under any sub-path. */

const ROOT = new URL("../../", import.meta.url);

/** @typedef {Record<string, any>} Query Null, undefined and "" are left out; an array repeats its name. */

/** The address of a page: `pageUrl("samples/3/editor", { image: 7 })`. @param {string} path @param {Query} [query] */
export function pageUrl(path, query = {}) {
  const url = new URL(path.replace(/^\//, ""), ROOT);
  for (const [name, values] of Object.entries(query)) {
    for (const value of [values].flat()) if (value != null && value !== "") url.searchParams.append(name, value);
  }
  return url.href;
}

/** The address of an endpoint: `apiUrl("/samples/3")`. @param {string} path @param {Query} [query] */
export const apiUrl = (path, query) => pageUrl(`api/v1${path}`, query);

const ROLES = ["viewer", "analyst", "approver", "admin"];

/** Whether the user has this role or a higher one. @param {"analyst" | "approver" | "admin"} role */
export const may = (role) => ROLES.indexOf(document.body.dataset.role) >= ROLES.indexOf(role);

/** A refusal, with a message to show as it is. `status` is 0 when the server could not be reached. */
export class ApiError extends Error {
  /** @param {number} status @param {any} [body] */
  constructor(status, body) {
    const silence = status
      ? `The server answered with status ${status}. Try again.`
      : "The server cannot be reached. Check that NanoMetrologIA is still running.";
    super(body?.error?.message ?? silence);
    this.status = status;
    this.code = body?.error?.code;
    this.body = body;
  }
}

/**
 * @param {string} method
 * @param {string} path
 * @param {{ body?: any, query?: Query, signal?: AbortSignal }} options A body is FormData, or is sent as JSON.
 */
async function request(method, path, { body, query, signal }) {
  const json = body !== undefined && !(body instanceof FormData);
  const response = await fetch(apiUrl(path, query), {
    method,
    signal,
    headers: json ? { "Content-Type": "application/json" } : {},
    body: json ? JSON.stringify(body) : body,
  }).catch((error) => {
    throw signal?.aborted ? error : new ApiError(0);
  });
  if (response.status === 401) dispatchEvent(new Event("signedout"));
  if (!response.ok) throw new ApiError(response.status, await response.json().catch(() => null));
  return response.status === 204 ? null : response.json();
}

export const api = {
  get: (path, query, signal) => request("GET", path, { query, signal }),
  post: (path, body, query) => request("POST", path, { body, query }),
  put: (path, body, query) => request("PUT", path, { body, query }),
  patch: (path, body, query) => request("PATCH", path, { body, query }),
  delete: (path, query) => request("DELETE", path, { query }),
};

/**
 * Wrap a loader so that starting it again abandons the run before: a slow old answer never replaces a new one.
 * @param {(signal: AbortSignal) => Promise<void>} load
 * @param {(error: Error) => void} onError
 */
export function latest(load, onError) {
  let controller;
  return () => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    return load(signal).catch((error) => signal.aborted || onError(error));
  };
}

/** Make `work` run one at a time. Calls made meanwhile share one more run, so the last answer is never stale. */
export function coalesced(work) {
  let running = null;
  let waiting = null;
  const run = () => (running = work().finally(() => (running = null)));
  const rerun = () => ((waiting = null), run());
  return () => waiting ?? (running ? (waiting = running.then(rerun)) : run());
}
