/** The laboratory's users, for an admin. */
import { api, latest } from "../js/api.js";
import { $, fill, h, icon } from "../js/dom.js";
import { dateTime } from "../js/format.js";
import { numberCell, table } from "../js/table.js";
import { action, badge, dialog, errorState, field, menu, select } from "../js/ui.js";
import { showSecret } from "./secret.js";

const ROLES = { viewer: "Viewer", analyst: "Analyst", approver: "Approver", admin: "Admin" };
const ownId = Number($("#users").dataset.userId);

const fields = ({ name, role }) => [
  field("Name", h("input", { name: "name", value: name, required: true, maxlength: 100 }), "Typed to sign in, and printed in reports."),
  field("Role", select({ name: "role", value: role }, Object.entries(ROLES))),
];

/** A change to oneself may change the frame too, or the right to see this page. */
const refresh = ({ id }) => (id === ownId ? location.reload() : load());

async function invite({ id, name }) {
  const { link } = await api.post(`/users/${id}/invitation`);
  showSecret(`Invitation for ${name}`, "Send them this link. With it they choose a password. It works once, for 7 days.", link);
}

async function add() {
  let added;
  await dialog({
    title: "New user",
    body: fields({ role: "analyst" }),
    confirm: "Add",
    submit: async (values) => (added = await api.post("/users", values)),
  });
  if (added) await Promise.all([load(), invite(added)]);
}

const change = (user, values) => api.patch(`/users/${user.id}`, values).then(refresh);
const edit = (user) => dialog({ title: `Edit ${user.name}`, body: fields(user), confirm: "Save", submit: (values) => change(user, values) });
const ask = (title, text, confirm, submit) => dialog({ title, body: h("p", {}, text), confirm, danger: true, submit });

const revoke = (user) =>
  ask(`Sign ${user.name} out everywhere?`, "Their sessions, API tokens and invitation end. Their password still works.", "Sign out", () =>
    api.delete(`/users/${user.id}/credentials`).then(() => refresh(user)),
  );

const deactivate = (user) =>
  ask(`Deactivate ${user.name}?`, "They are signed out, their tokens end, and they cannot sign in. The records keep their name.", "Deactivate", () =>
    change(user, { active: false }),
  );

function state({ active, has_password }) {
  if (!active) return badge("", "Deactivated", "ban");
  return has_password ? badge("good", "Active") : badge("warn", "No password yet", "clock");
}

function row(user) {
  const actions = menu(h("button", { class: "quiet square", "aria-label": `Actions for ${user.name}` }, icon("ellipsis")), [
    { label: "Edit…", icon: "pencil", run: () => edit(user) },
    user.active && { label: user.has_password ? "Link for a new password" : "New invitation", icon: "key-round", run: () => invite(user) },
    user.active && { label: "Sign out everywhere…", icon: "log-out", run: () => revoke(user) },
    user.active
      ? { label: "Deactivate…", icon: "ban", run: () => deactivate(user) }
      : { label: "Activate", icon: "rotate-ccw", run: () => change(user, { active: true }) },
  ]);
  return h(
    "tr",
    {},
    h("th", { scope: "row", class: "name" }, h("button", { class: "link", onclick: () => edit(user) }, user.name), user.id === ownId && h("span", { class: "muted" }, " (you)")),
    h("td", {}, ROLES[user.role]),
    h("td", {}, state(user)),
    h("td", {}, dateTime(user.created_at)),
    numberCell(actions),
  );
}

const load = latest(
  async (signal) => fill($("#users"), table(["Name", "Role", "State", "Added", ""], (await api.get("/users", {}, signal)).map(row))),
  (error) => fill($("#users"), errorState(error, load)),
);

$("#new").addEventListener("click", action(add));
load();
