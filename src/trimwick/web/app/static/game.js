// The game's pages work without this. It runs the clock, saves the draft as it is typed, and adds results in place.
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

for (const clock of all("[data-seconds]")) {
  const end = Date.now() + 1000 * clock.dataset.seconds;
  setInterval(() => {
    const minutes = Math.max(0, Math.floor((end - Date.now()) / 60000));
    clock.textContent = `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`;
  }, 1000);
}

// Returns the server's JSON, or throws the message on the page that refuses.
const post = async (form, body, keepalive = false) => {
  const headers = { accept: "application/json", "x-csrf-token": form.csrf.value };
  const response = await fetch(form.action, { method: "POST", body, headers, keepalive }).catch(() => null);
  if (response?.ok) return response.json();
  const page = new DOMParser().parseFromString((await response?.text()) ?? "", "text/html");
  throw new Error(page.querySelector("[role=alert]")?.textContent ?? "No answer came from this site.");
};

const say = (place, words, isError = false) => {
  place.textContent = words;
  place.classList.toggle("fail", isError);
};

const keepSaved = (form) => {
  const MOVED = { seen: "seen in a reply", read: "only read about", unsupported: "having no evidence that shows it" };
  const status = document.getElementById("saved");
  const tidy = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean).join("\n");
  // Each field as the server last had it from this page. The server merges what has changed since.
  const base = JSON.parse(form.base.value);
  const rebase = (texts) => {
    Object.assign(base, texts);
    form.base.value = JSON.stringify(base, (name, text) => (text === "" && name.startsWith("claim-") ? undefined : text));
  };
  const changed = () => all("textarea", form).filter((field) => tidy(field.value) !== base[field.name]);
  let [timer, saving, isSubmitted] = [0, null, false];

  const show = ({ fields, bases, readings }) => {
    for (const field of all("textarea", form)) {
      const stored = fields[field.name] ?? "";
      if (stored !== base[field.name] && tidy(field.value) === base[field.name]) {
        field.value = stored; // A teammate changed it.
        rebase({ [field.name]: stored });
      }
      const claim = field.closest(".claim");
      if (!claim) continue;
      const [note, basis] = [claim.querySelector("[data-moved]"), bases[field.name]];
      note.hidden = !basis || basis === claim.parentElement.dataset.basis;
      note.textContent = `In these words, it counts as ${MOVED[basis]}.`;
      const reading = claim.querySelector("[data-reading]");
      reading.hidden = !readings[field.name];
      reading.textContent = `Unedited, it claims: ${readings[field.name]}`;
    }
    const isBehind = Object.keys(fields).some((name) => fields[name] && !form.elements[name]);
    say(status, isBehind ? "Saved. More claims have been collected: reload to see them." : changed().length ? "" : "Saved.");
  };

  const send = async (keepalive) => {
    const sent = Object.fromEntries(changed().map((field) => [field.name, tidy(field.value)]));
    const before = Object.fromEntries(Object.keys(sent).map((name) => [name, base[name]]));
    rebase(sent);
    try {
      show(await post(form, new URLSearchParams({ ...sent, base: JSON.stringify(before) }), keepalive));
    } catch (error) {
      rebase(before);
      say(status, `Not saved. ${error.message}`, true);
    }
  };
  const saveSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(() => (saving ? saveSoon() : (saving = send().finally(() => (saving = null)))), 400);
  };

  form.addEventListener("input", () => {
    isSubmitted = false;
    say(status, "");
    saveSoon();
  });
  form.addEventListener("submit", async (event) => {
    const { submitter } = event;
    const hold = () => (event.preventDefault(), event.stopPropagation());
    if (submitter?.name === "remove") {
      hold();
      form.elements[submitter.value].value = "";
      submitter.closest(".claim").hidden = true;
      return saveSoon();
    }
    if (saving) { // Otherwise this could overtake it, and it would look like a teammate's edit.
      hold();
      await saving;
      return form.requestSubmit(submitter);
    }
    if (submitter?.dataset.ask && !confirm(submitter.dataset.ask)) return hold();
    clearTimeout(timer);
    isSubmitted = true;
  });
  const saveNow = () => !isSubmitted && changed().length && send(true);
  addEventListener("beforeunload", () => void saveNow());
  addEventListener("visibilitychange", () => (document.hidden ? saveNow() : saveSoon()));
  saveSoon(); // The page may have been written just before its last edits arrived.
};

const addInPlace = (form) => {
  const status = document.getElementById("added");
  for (const button of all("[data-tick]", form)) {
    button.hidden = false;
    button.addEventListener("click", () => {
      const boxes = all(`${button.dataset.tick} [name=item]`, form);
      const isOn = !boxes.every((box) => box.checked);
      for (const box of boxes) box.checked = isOn;
    });
  }
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const body = new URLSearchParams(new FormData(form, event.submitter));
    body.delete("_form");
    say(status, "Adding…");
    try {
      const { said, holds } = await post(form, body);
      say(status, said);
      document.getElementById("holds").textContent = holds;
    } catch (error) {
      say(status, error.message, true);
    }
  });
};

// On a small screen the form would hide a new result.
const results = document.getElementById("results");
const isNew = performance.getEntriesByType("navigation")[0]?.type === "navigate" && !document.getElementById("refusal");
if (results && isNew && results.getBoundingClientRect().top > 0.8 * innerHeight) results.scrollIntoView();

all("#draft").forEach(keepSaved);
all(".collecting").forEach(addInPlace);
