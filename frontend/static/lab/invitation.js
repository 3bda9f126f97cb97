import { api, pageUrl } from "../js/api.js";
import { $ } from "../js/dom.js";
import { confirmed, onSubmit, showProblem } from "./entrance.js";

const secret = location.hash.slice(1);
addEventListener("hashchange", () => location.reload());

try {
  $("#name").value = (await api.post("/invitation", { secret })).name;
  $("#fields").hidden = false;
  $("[name=password]").focus();
  onSubmit(async (values) => {
    await api.post("/invitation/accept", { secret, password: confirmed(values) });
    location.replace(pageUrl(""));
  });
} catch (error) {
  showProblem(error);
}
