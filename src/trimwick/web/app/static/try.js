// Fills in each version's answer to a tried question as it arrives, and leaves the rest of the page alone.
const region = document.querySelector("[data-answers]");

while (region?.querySelector("[data-pending]")) {
  await new Promise((resolve) => setTimeout(resolve, 400));
  const response = await fetch(region.dataset.answers).catch(() => null);
  const fresh = document.createElement("template");
  fresh.innerHTML = response?.ok ? await response.text() : ""; // The server escaped it.
  const sections = [...fresh.content.children];
  for (const [at, shown] of [...region.children].entries()) {
    if (!shown.matches("[data-pending]")) continue;
    const status = shown.querySelector("[data-status]");
    if (!sections[at]) status.textContent = "The viewer does not answer. Is it still running?";
    else if (sections[at].matches("[data-pending]")) status.textContent = sections[at].querySelector("[data-status]").textContent;
    else shown.replaceWith(sections[at]);
  }
}
