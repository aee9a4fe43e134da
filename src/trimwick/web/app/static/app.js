// Every page works without this, but for the owner's live alerts. It adds keys, waiting states and confirmations.
const all = (selector) => [...document.querySelectorAll(selector)];

for (const [selector, action] of [["[data-print]", () => print()], ["[data-back]", () => history.back()]]) {
  for (const button of all(selector)) {
    button.hidden = false;
    button.addEventListener("click", action);
  }
}
for (const field of all("[data-select]")) field.select();

addEventListener("submit", (event) => {
  const form = event.target;
  if (form.ariaBusy || (form.dataset.confirm && !confirm(form.dataset.confirm))) return event.preventDefault();
  if (form.method !== "post") return;
  form.ariaBusy = "true";
  if (form.dataset.waiting) {
    const note = Object.assign(document.createElement("p"), { className: "waiting", role: "status" });
    note.textContent = `${form.dataset.waiting}…`;
    form.after(note);
  }
});

// Going back shows the page as it was left.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  for (const form of all("[aria-busy]")) form.ariaBusy = null;
  for (const note of all(".waiting")) note.remove();
});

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

for (const clock of all("[data-seconds]")) {
  const end = Date.now() + 1000 * clock.dataset.seconds;
  setInterval(() => {
    const minutes = Math.max(0, Math.floor((end - Date.now()) / 60000));
    clock.textContent = `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  }, 1000);
}
