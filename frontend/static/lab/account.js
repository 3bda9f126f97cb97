/** One's own password, tokens and sessions. */
import { api, latest } from "../js/api.js";
import { $, fill, h } from "../js/dom.js";
import { MISSING, dateTime } from "../js/format.js";
import { numberCell, table } from "../js/table.js";
import { action, badge, dialog, errorState, field } from "../js/ui.js";
import { confirmed } from "./entrance.js";
import { showSecret } from "./secret.js";

const password = (name, autocomplete, minlength) => h("input", { type: "password", name, autocomplete, minlength, required: true });

async function changePassword() {
  const changed = await dialog({
    title: $("#password").textContent,
    body: [
      $("#password").dataset.has === "true" && field("Current password", password("current", "current-password")),
      field("New password", password("password", "new-password", 12), "At least 12 characters. Your other sessions will end."),
      field("The same again", password("again", "new-password")),
    ],
    confirm: "Save",
    submit: (values) => api.put("/account/password", { current: values.current, new: confirmed(values) }),
  });
  if (changed) location.reload();
}

async function createToken() {
  let made;
  await dialog({
    title: "New token",
    body: field("What it is for", h("input", { name: "label", required: true, maxlength: 200 })),
    confirm: "Create",
    submit: async (values) => (made = await api.post("/account/tokens", values)),
  });
  if (!made) return;
  load();
  showSecret("Your new token", "Copy it now: it cannot be shown again. Whoever has it acts as you.", made.token);
}

const revoke = ({ id, label }) =>
  dialog({
    title: `Revoke “${label || "this token"}”?`,
    body: h("p", {}, "Scripts that use it will be refused from now on."),
    confirm: "Revoke",
    danger: true,
    submit: () => api.delete(`/account/credentials/${id}`).then(load),
  });

const tokenRow = (token) =>
  h(
    "tr",
    {},
    h("th", { scope: "row", class: "name" }, token.label || MISSING),
    h("td", {}, dateTime(token.created_at)),
    numberCell(h("button", { onclick: () => revoke(token) }, "Revoke…")),
  );

const sessionRow = ({ id, label, created_at, expires_at, current }) =>
  h(
    "tr",
    {},
    h("th", { scope: "row" }, dateTime(created_at)),
    h("td", {}, label || MISSING),
    h("td", {}, dateTime(expires_at)),
    numberCell(current ? badge("info", "This browser", null) : h("button", { onclick: action(() => api.delete(`/account/credentials/${id}`).then(load)) }, "Sign out")),
  );

const load = latest(
  async (signal) => {
    const held = await api.get("/account/credentials", {}, signal);
    const [tokens, sessions] = ["token", "session"].map((wanted) => held.filter(({ kind }) => kind === wanted));
    const none = h("p", { class: "none-yet muted" }, "You have none. A script needs one to use the API.");
    fill($("#tokens"), tokens.length ? table(["For", "Created", ""], tokens.map(tokenRow)) : none);
    fill($("#sessions"), table(["Signed in", "From", "Ends", ""], sessions.map(sessionRow)));
  },
  (error) => (fill($("#tokens"), errorState(error, load)), fill($("#sessions"))),
);

$("#password").addEventListener("click", changePassword);
$("#new-token").addEventListener("click", createToken);
load();
