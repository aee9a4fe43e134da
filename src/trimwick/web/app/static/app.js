// Every page works without this, but for the owner's live alerts. It adds keys, waiting states and confirmations.
const all = (selector) => [...document.querySelectorAll(selector)];

for (const [selector, action] of [["[data-print]", () => print()], ["[data-back]", () => history.back()]]) {
  for (const button of all(selector)) {
    button.hidden = false;
    button.addEventListener("click", action);
  }
}
for (const field of all("[data-select]")) field.select();

// The server carries a form out once, however often it is sent, so no form is ever locked here.
const stampOf = (form) => form.querySelector("[name=_form]");
const withoutPasswords = (form) => {
  const data = new URLSearchParams(new FormData(form));
  for (const field of form.querySelectorAll("[type=password]")) data.delete(field.name);
  return data;
};
const typedInto = new Set(all("[data-refilled]").map((each) => each.closest("form")));
addEventListener("input", ({ target }) => target.form && stampOf(target.form) && typedInto.add(target.form));

const stopWaiting = () => {
  for (const form of all("form[aria-busy]")) form.ariaBusy = null;
  for (const added of all("form + .waiting, [name=_unsent]")) added.remove();
};

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.dataset.confirm && !confirm(form.dataset.confirm)) return event.preventDefault();
  if (form.method !== "post" || event.defaultPrevented) return;
  stopWaiting();
  form.ariaBusy = "true";
  if (form.dataset.waiting) {
    const note = Object.assign(document.createElement("p"), { className: "waiting", role: "status" });
    note.textContent = `${form.dataset.waiting}…`;
    form.after(note);
  }
  if (!stampOf(form)) return;
  // What is typed in the page's other forms goes along, and comes back. The browser's storage would put it on disk.
  for (const other of typedInto) {
    if (other === form) continue;
    const value = withoutPasswords(other);
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "_unsent", value }));
  }
});

// The desk adds a quick reply to the page. For any other outcome the server names a page to go to.
const turns = document.getElementById("turns");
const composer = document.querySelector(".composer");
let [isSending, shownPath] = [false, location.pathname];

const begin = (about) => {
  for (const each of all("[data-until-begun]")) each.remove();
  turns.before(about);
  document.getElementById("anew").hidden = false;
  document.querySelector("h1").textContent = "Conversation";
};

const addTurn = (markup, address, sent) => {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: markup }).content; // The server escaped it.
  const [about, turn, next, listed] = [".about", ".turn", ".next", ".listed"].map((each) => fresh.querySelector(each));
  if (about) begin(about);
  for (const stamp of fresh.querySelectorAll("[name=_form]")) restamp(stamp);
  for (const stale of [document.getElementById(listed.id), ...all("#refusal")]) stale?.remove();
  document.getElementById("chats").prepend(listed);
  turns.append(turn);
  for (const field of all("[name=shown]")) field.value = turn.id;
  composer.setAttribute("action", next.getAttribute("action"));
  stampOf(composer).value = stampOf(next).value;
  history[about ? "pushState" : "replaceState"](history.state, "", address);
  shownPath = address;
  document.title = document.title.replace("New conversation", "Conversation");
  const { message } = composer;
  message.defaultValue = "";
  if (message.value.startsWith(sent)) message.value = message.value.slice(sent.length);
  if (!message.value) typedInto.delete(composer);
  message.focus({ preventScroll: true });
  composer.scrollIntoView({ block: "nearest" });
  if (turn.getBoundingClientRect().top < 0) turn.scrollIntoView();
};

addEventListener("submit", async (event) => {
  if (event.target !== composer || !stampOf(composer)) return;
  event.preventDefault();
  if (isSending) return;
  isSending = true;
  const sent = composer.message.value;
  const body = new URLSearchParams(new FormData(composer));
  body.set("message", sent.replaceAll("\n", "\r\n")); // As a browser sends it, so that the server knows a repeat.
  try {
    const response = await fetch(composer.action, { method: "POST", body, headers: { "x-fragment": "1" } });
    const [address, markup] = [response.headers.get("location"), await response.text()];
    if (!address) throw new Error(response.status);
    if (!markup) return location.assign(address);
    stopWaiting();
    addTurn(markup, address, sent);
  } catch {
    stopWaiting();
    document.getElementById("refusal")?.remove();
    const note = Object.assign(document.createElement("p"), { id: "refusal", className: "error", role: "alert" });
    note.textContent = "No answer came from this site. Send the message again: if it did arrive, it is not repeated.";
    composer.before(note);
    composer.scrollIntoView({ block: "nearest" });
  } finally {
    isSending = false;
  }
});

// Back from a conversation that began on this page leads to the empty desk, which has to be loaded.
addEventListener("popstate", () => {
  if (location.pathname === shownPath) return;
  history.replaceState({ ...history.state, isBack: true }, "");
  location.reload();
});

// Stop, and going back, leave the page ready for use.
window.navigation?.addEventListener("navigateerror", stopWaiting);
addEventListener("pageshow", stopWaiting);

// Going back loads the page anew. Its forms take their earlier stamp, so that the server knows a repeat.
const stamps = all("[name=_form]");
const restamp = (stamp) => (stamp.value = stamp.value.replace(/^once=\w+/, `once=${pageOnce}`));
const isBack = history.state?.isBack || performance.getEntriesByType("navigation")[0]?.type === "back_forward";
const pageOnce = (isBack && history.state?.once) || new URLSearchParams(stamps[0]?.value).get("once");
stamps.forEach(restamp);
if (stamps.length) history.replaceState({ ...history.state, once: pageOnce, isBack: false }, "");

const refusal = document.getElementById("refusal");
refusal?.nextElementSibling?.querySelector("textarea, input:not([type=hidden])")?.focus({ preventScroll: true });
(refusal ?? (location.hash ? null : document.querySelector("[data-in-view]")))?.scrollIntoView({ block: "center" });

for (const timer of all("[data-waited]")) {
  const start = Date.now() - 1000 * timer.dataset.waited;
  setInterval(() => (timer.textContent = `${Math.floor((Date.now() - start) / 1000)} s`), 500);
}

// The address answers 204 while a turn is pending. A server that is restarting is asked until it is back.
for (const turn of all("[data-pending]")) {
  const ask = async () => {
    const response = await fetch(turn.dataset.pending, { redirect: "manual" }).catch(() => null);
    const isAway = !response || response.status >= 500;
    turn.querySelector("[data-away]").hidden = !isAway;
    if (isAway || response.status === 204) setTimeout(ask, isAway ? 1000 : 0);
    else if (!document.querySelector("form[aria-busy]")) location.reload();
    else setTimeout(ask, 1000);
  };
  ask();
}

addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.repeat) return;
  if (target.matches("textarea, input, select")) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && !event.shiftKey && "enter" in target.dataset) {
      event.preventDefault();
      target.form.requestSubmit();
    }
    return;
  }
  const control = all("[data-key]").find((each) => each.dataset.key === key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  if (control.matches("textarea")) control.focus();
  else control.click();
});

for (const region of all("[data-live]")) {
  let shown = "";
  const refresh = async () => {
    const response = await fetch(region.dataset.live, { redirect: "manual" }).catch(() => null);
    const fresh = response?.ok ? await response.text() : '<p class="warning">Alerts cannot be loaded. Reload the page.</p>';
    if (fresh !== shown) region.innerHTML = shown = fresh; // The server escaped it.
    setTimeout(refresh, 3000);
  };
  refresh();
}
