/** The signed-in user's menu, and what happens when their session ends. */
import { api, pageUrl } from "../js/api.js";
import { $ } from "../js/dom.js";
import { menu, toast } from "../js/ui.js";

async function signOut() {
  await api.post("/sign-out");
  location.assign(pageUrl(""));
}

$(".topbar").append(
  menu($("#who"), [
    { label: "Your account", icon: "key-round", href: pageUrl("account") },
    { label: "Sign out", icon: "log-out", run: signOut },
  ]),
);

// In a new tab, so that whatever is unsaved here stays, and is sent once the session is back.
let told;
addEventListener("signedout", () => {
  if (told?.isConnected) return;
  told = toast("Your session has ended.", { error: true, action: { label: "Sign in", run: () => open(pageUrl("sign-in")) } });
});
