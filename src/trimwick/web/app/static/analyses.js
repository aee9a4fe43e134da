// Fills in what a page did not wait for: the answers to a tried question, and the gate beside a queue.
const one = (selector, root = document) => root.querySelector(selector);

async function load(address) {
  const response = await fetch(address).catch(() => null);
  const fresh = document.createElement("template");
  fresh.innerHTML = response?.ok ? await response.text() : ""; // The server escaped it.
  return [...fresh.content.children];
}

const pause = () => new Promise((resolve) => setTimeout(resolve, 400));

while (one("[data-unanswered]")) {
  await pause();
  const sections = await load(one("[data-answers]").dataset.answers);
  for (const [at, shown] of [...one("[data-answers]").children].entries()) {
    if (!shown.matches("[data-unanswered]")) continue;
    const status = one("[data-status]", shown);
    if (!sections[at]) status.textContent = "The viewer does not answer. Is it still running?";
    else if (sections[at].matches("[data-unanswered]")) status.textContent = one("[data-status]", sections[at]).textContent;
    else shown.replaceWith(sections[at]);
  }
}

while (one("[data-counting]")) {
  await pause();
  const [fresh] = await load(one("[data-counting]").dataset.counting);
  if (fresh) one("[data-counting]").replaceWith(fresh);
}
