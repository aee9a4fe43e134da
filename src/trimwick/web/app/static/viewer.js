// The viewer's keys and live updates. Every page works without them.
const one = (selector, root = document) => root.querySelector(selector);
const cards = () => [...document.querySelectorAll(".conversation[data-to]")];
const parse = (html) => new DOMParser().parseFromString(html, "text/html"); // The server escaped it.
const undoable = [];
let current = null;
let version = one("#status")?.dataset.version;
let queue = Promise.resolve();

// Keys can come faster than the server answers, so each waits for the one before.
function inTurn(work) {
  queue = queue.then(work).catch((error) => tell(error.message, "fail"));
}

function tell(words, className = "") {
  Object.assign(one("#told") ?? {}, { textContent: words, className });
}

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error("The viewer has stopped. Start it again with trimwick view.");
  });
  const text = await response.text();
  if (!response.ok) throw new Error((one(".error", parse(text))?.textContent ?? text).trim());
  return text;
}

const post = (form, fields) =>
  ask(form.action, {
    method: "POST",
    headers: { accept: "application/json" },
    body: new URLSearchParams({ ...Object.fromEntries(new FormData(form)), ...fields }),
  }).then(JSON.parse);

// A verdict that may be out of date is never left on the page.
function withdrawVerdict(words) {
  const region = one("[data-change]");
  region.dataset.change = "";
  const decision = one("[data-decision]", region);
  decision?.replaceChildren(Object.assign(document.createElement("b"), { className: "muted", textContent: words }));
  decision?.classList.remove("is-pass", "is-fail", "is-undecided");
}

let asked = 0;
async function refreshVerdict() {
  const turn = ++asked;
  const isOverview = Boolean(one("#overview"));
  const page = parse(await ask(isOverview ? location.href : `/status?${new URLSearchParams({ version })}`));
  if (turn !== asked) return;
  const [old, fresh] = [one("[data-change]"), one("[data-change]", page)];
  for (const { id } of old.querySelectorAll("details[open]")) one(`#${id}`, fresh)?.setAttribute("open", "");
  const focused = old.contains(document.activeElement) && document.activeElement.href;
  old.replaceWith(fresh);
  if (focused) [...fresh.querySelectorAll("a")].find((each) => each.href === focused)?.focus({ preventScroll: true });
}

let shownAt = one("[data-change]")?.dataset.change;
async function watch() {
  try {
    const change = await ask("/change");
    const region = one("[data-change]");
    if (change !== region.dataset.change) {
      if ("reload" in region.dataset) return location.reload();
      const slow = setTimeout(() => withdrawVerdict("Counting…"), 300);
      await refreshVerdict().finally(() => clearTimeout(slow));
      // Once someone has started on the list, it stays as it is under their hands.
      if (one("#found") && !current && one("[data-change]").dataset.change !== shownAt) {
        shownAt = one("[data-change]").dataset.change;
        const fresh = one("#found", parse(await ask(location.href)));
        if (!current && fresh.innerHTML !== one("#found").innerHTML) one("#found").replaceWith(fresh);
      }
    }
  } catch (error) {
    withdrawVerdict(error.message);
  }
  setTimeout(watch, one("[data-change]").dataset.change ? 1000 : 400);
}

function choose(card, { scroll = true } = {}) {
  if (!card) return;
  current?.classList.remove("current");
  (current = card).classList.add("current");
  // The bar must not show one version's pass above another's conversation.
  if (version !== card.dataset.version) {
    version = card.dataset.version;
    withdrawVerdict("Counting…");
    refreshVerdict().catch((error) => withdrawVerdict(error.message));
  }
  if (!scroll) return;
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: card.offsetHeight > innerHeight * 0.8 ? "start" : "nearest" });
}

// More of it than its edge is between the bar and the bottom of the window.
function isInSight(card) {
  const { top, bottom } = card.getBoundingClientRect();
  return bottom > one(".marking-bar").getBoundingClientRect().bottom + 40 && top < innerHeight - 40;
}

// After scrolling away from the current conversation, keys start from the one in sight.
const isLost = () => !current || !isInSight(current);

function move(step) {
  if (isLost()) return choose(cards().find(isInSight) ?? cards()[0]);
  const next = cards()[cards().indexOf(current) + step];
  if (next) choose(next);
  else one(step > 0 ? "a[rel=next]" : "a[rel=prev]")?.click();
}

// Repeats with the same words share their marks.
async function showAgain(key, to) {
  for (const card of cards().filter((each) => each.dataset.conversation === key)) {
    const fresh = one(".conversation", parse(await ask(`${card.dataset.to}&alone=1`)));
    card.replaceWith(fresh);
    if (card.dataset.to === to) choose(fresh);
  }
  one("#undo").hidden = !undoable.length;
  refreshVerdict().catch((error) => withdrawVerdict(error.message));
}

async function change(form, fields) {
  asked++;
  withdrawVerdict("Counting…");
  const answer = await post(form, fields);
  asked++;
  return answer;
}

async function mark(button) {
  const card = button.closest(".conversation");
  choose(card, { scroll: false });
  const { undo } = await change(button.form, { marks: button.value });
  undoable.push({ ids: undo, key: card.dataset.conversation, to: card.dataset.to });
  await showAgain(card.dataset.conversation, card.dataset.to);
  tell(button.dataset.markKey === "y" ? "Confirmed." : "Corrected.");
  if (button.dataset.markKey === "y") choose(cards()[cards().indexOf(current) + 1]);
}

async function undo() {
  const last = undoable.pop();
  if (!last) return;
  await change(one("#undo"), { ids: last.ids });
  await showAgain(last.key, last.to);
  tell("Undone.");
}

function press(key) {
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  if (key === "u") return undo();
  // The first key only shows which conversation the next one would mark.
  if (isLost()) {
    move(1);
    if (cards().length !== 1) return;
  }
  const button = one(`[data-mark-key="${key}"]`, current);
  return button && mark(button);
}

if (one("[data-change]")) watch();
if (one("#found")) {
  addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, select, textarea")) return;
    if (key === "/" && one("[name=q]")) one("[name=q]").focus();
    else if (/^[jk]$/.test(key) || (/^[uylnrpac]$/.test(key) && !event.repeat)) inTurn(() => press(key));
    else return;
    event.preventDefault();
  });
  // The page moves after a mark, so a double click's second half would land on another button or conversation.
  addEventListener("click", (event) => event.detail > 1 && event.target.closest("button") && event.preventDefault());
  addEventListener("focusin", ({ target }) => choose(target.closest?.(".conversation"), { scroll: false }));
  addEventListener(
    "submit",
    (event) => {
      const isUndo = event.target.id === "undo";
      if (isUndo ? !undoable.length : !("marks" in event.target.dataset)) return;
      event.preventDefault();
      event.stopPropagation();
      inTurn(() => (isUndo ? undo() : event.submitter.isConnected && mark(event.submitter)));
    },
    { capture: true },
  );
}
