import { api, pageUrl } from "../js/api.js";
import { onSubmit } from "./entrance.js";

// The form stands in for whichever page was asked for, so a reload leads there.
onSubmit(async (values) => {
  await api.post("/sign-in", values);
  if (location.href.startsWith(pageUrl("sign-in"))) location.replace(pageUrl(""));
  else location.reload();
});
