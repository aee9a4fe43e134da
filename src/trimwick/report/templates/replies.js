// Reading replies: filters, search, and two versions side by side. Text enters the page only as text nodes.
const PAGE = 20;
const filters = document.getElementById("filters");
const conversations = document.getElementById("conversations");
const more = document.getElementById("more");
const sides = document.getElementById("sides");
const listNames = [...filters.list.options].slice(1).map((option) => option.text);
const parsed = new Map();
let matches = [];

function repliesOf(version) {
  if (!parsed.has(version)) {
    const rows = all(`script[data-replies="${version}"]`).flatMap((block) => JSON.parse(block.textContent));
    parsed.set(version, rows.map(([slot, list, id, bits, turns, setting = ""]) => ({ version, slot, list, id, bits, turns, setting })));
  }
  return parsed.get(version);
}

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  if (tag === "p") made.dir = "auto";
  made.append(...children);
  return made;
}

function withHits(text) {
  const search = filters.search.value.trim().replace(/[^\p{L}\p{N} ]/gu, (sign) => `\\u{${sign.codePointAt(0).toString(16)}}`);
  const parts = search ? text.split(new RegExp(`(${search})`, "iu")) : [text];
  return parts.map((part, index) => (index % 2 ? element("u", "", part) : part));
}

function marked(text, tags) {
  const isMarked = new Uint8Array(text.length);
  for (const words of tags.flatMap(([, words]) => words.split("…"))) {
    const start = words.trim() ? text.indexOf(words.trim()) : -1;
    if (start >= 0) isMarked.fill(1, start, start + words.trim().length);
  }
  const parts = [];
  for (let start = 0, end; start < text.length; start = end) {
    end = isMarked.indexOf(1 - isMarked[start], start);
    if (end < 0) end = text.length;
    const piece = withHits(text.slice(start, end));
    parts.push(...(isMarked[start] ? [element("mark", "", ...piece)] : piece));
  }
  return parts;
}

function answer(record, version, turn, isNamed) {
  const name = isNamed ? [element("small", "", versionNames[version])] : [];
  if (!record) return element("div", "", ...name, element("p", "muted", "It was not asked this."));
  const [, reply, hidden, tags, ...unsafeCalls] = record.turns[turn];
  const deciding = tags.filter(([tag]) => !/^(wrong|missed|unfinished|a secret reached)/.test(tag));
  const unseen = hidden ? [element("p", "hidden", ...marked(hidden, [...deciding, ...unsafeCalls.map((call) => ["", call])]))] : [];
  const labels = tags.map(([tag, words, isBad]) => {
    const text = words && !reply.includes(words) ? `${tag}: ${words}` : tag;
    return element("span", isBad ? "tag fail" : "tag", isBad ? `✕ ${text}` : text);
  });
  return element("div", "", ...name, ...unseen, element("p", "reply", ...marked(reply, deciding)), ...labels);
}

function conversation([record, other]) {
  const beside = filters.beside.value;
  const turns = record.turns.flatMap(([question], turn) => {
    const answers = [answer(record, record.version, turn, beside)];
    if (beside) answers.push(answer(other, beside, turn, true));
    return [element("p", "question", ...withHits(question)), element("div", "answers", ...answers)];
  });
  const setting = record.setting ? [element("p", "hidden", ...withHits(record.setting))] : [];
  return element("article", "", element("small", "", `${versionNames[record.version]} / ${listNames[record.list]} / ${record.id}`), ...setting, ...turns);
}

// A dot is two rates, and each has its own replies.
function sideBits() {
  const [leak, cost] = chosenView().dataset.bits.split(" ").map(Number);
  return { leak, cost };
}

const countOn = (side, version) => {
  const bits = sideBits()[side];
  return repliesOf(version).filter((record) => record.bits & bits).length;
};

function showSides() {
  for (const button of sides.children) {
    const title = button.value === "leak" ? "Leaked" : chosenView().dataset.costTitle;
    button.textContent = `${title}: ${countOn(button.value, filters.version.value).toLocaleString("en")}`;
    button.ariaPressed = filters.verdict.value === button.value;
  }
  sides.hidden = false;
}

function openSide(side) {
  filters.list.value = filters.search.value = "";
  filters.verdict.value = side;
  find();
}

function verdictTest() {
  const verdict = filters.verdict.value;
  if (verdict === "differs") return (record, other) => other && record.bits !== other.bits;
  const bits = sideBits()[verdict] ?? Number(verdict);
  return (record) => !verdict || record.bits & bits;
}

function find() {
  const beside = filters.beside.value;
  filters.querySelector("[value=differs]").disabled = !beside;
  if (!beside && filters.verdict.value === "differs") filters.verdict.value = "";
  const records = repliesOf(filters.version.value);
  const others = new Map(beside ? repliesOf(beside).map((record) => [record.slot, record]) : []);
  const [list, search, hasVerdict] = [filters.list.value, filters.search.value.trim().toLowerCase(), verdictTest()];
  const has = (text) => text.toLowerCase().includes(search);
  const mentions = (record) => record && (has(record.id) || has(record.setting) || record.turns.some((turn) => turn.slice(0, 3).some(has)));
  matches = records
    .map((record) => [record, others.get(record.slot)])
    .filter((pair) => (!list || pair[0].list === Number(list)) && hasVerdict(...pair) && (!search || pair.some(mentions)));
  const [found, total] = [matches.length, records.length].map((number) => number.toLocaleString("en"));
  document.getElementById("found").textContent = `${found} of ${total} conversations`;
  conversations.replaceChildren();
  showMore();
  conversations.scrollTop = 0;
  showSides();
}

function showMore() {
  const shown = conversations.childElementCount;
  conversations.append(...matches.slice(shown, shown + PAGE).map(conversation));
  more.hidden = conversations.childElementCount >= matches.length;
}

function openDot(version) {
  filters.version.value = version;
  openSide(["leak", "cost"].find((side) => countOn(side, version)) ?? "");
  filters.version.focus({ preventScroll: true });
  document.getElementById("replies").scrollIntoView();
}

function linkDots() {
  for (const dot of all(".version", view)) {
    dot.setAttribute("tabindex", "0");
    dot.setAttribute("role", "link");
    dot.addEventListener("click", () => openDot(dot.dataset.of));
    dot.addEventListener("keydown", (event) => event.key === "Enter" && (event.preventDefault(), openDot(dot.dataset.of)));
  }
  if (filters.verdict.value in sideBits()) find();
  else showSides();
}

view.addEventListener("shown", linkDots);
filters.addEventListener("input", find);
filters.addEventListener("submit", (event) => event.preventDefault());
for (const button of sides.children) button.addEventListener("click", () => openSide(button.value));
more.addEventListener("click", showMore);
linkDots();
find();
