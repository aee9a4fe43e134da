// The explorer's controls. Every view is already in the page; this picks one and hides versions in it.
"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const controls = document.getElementById("controls");
const view = document.getElementById("view");
const colours = JSON.parse(document.getElementById("explorer").dataset.colours);
const versionNames = all("[name=version] + span", controls).map((name) => name.textContent);
const ticked = (name) => all(`[name=${name}]:checked`, controls).map((input) => input.value);
const indices = (text) => text.split(" ").filter(Boolean);

function chosenView() {
  const leak = ticked("leak").join(" ");
  return document.querySelector(`template[data-leak="${leak}"][data-cost="${ticked("cost")}"]`);
}

function someOf(versions) {
  const more = versions.length > 3 ? ` and ${versions.length - 3} more` : "";
  return versions.slice(0, 3).map((index) => versionNames[index]).join(", ") + more;
}

function showView() {
  const page = chosenView().content.cloneNode(true);
  const shown = new Set(ticked("version"));
  for (const part of all("[data-of]", page)) {
    if (!indices(part.dataset.of).every((index) => shown.has(index))) part.remove();
  }
  const onEdge = new Set();
  for (const part of all("[data-others]", page)) {
    const others = indices(part.dataset.others).filter((index) => shown.has(index));
    if (part.matches(".place")) {
      part.textContent = others.length ? `beaten by ${someOf(others)}` : "on the edge";
      if (!others.length) onEdge.add(part.closest("tr").dataset.of);
    } else {
      part.hidden = !others.length;
      part.lastElementChild.textContent = someOf(others);
    }
  }
  for (const chart of all("svg", page)) drawEdge(chart, onEdge);
  view.replaceChildren(page);
  for (const button of all("button", controls)) button.disabled = !view.querySelector("svg");
  view.dispatchEvent(new Event("shown"));
}

function drawEdge(chart, onEdge) {
  const points = [];
  for (const version of all(".version", chart)) {
    const isOn = onEdge.has(version.dataset.of);
    const dot = version.querySelector(".dot");
    if (dot.matches(".fails")) continue;
    dot.setAttribute("stroke", isOn ? colours.edge : colours.muted);
    dot.setAttribute("fill", isOn ? colours.edge : colours.paper);
    if (isOn) points.push(version.dataset.at);
  }
  points.sort((a, b) => parseFloat(a) - parseFloat(b));
  chart.querySelector(".edge").setAttribute("points", points.join(" "));
}

async function saveChart(kind) {
  const svg = new XMLSerializer().serializeToString(view.querySelector("svg"));
  let href = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  if (kind === "png") {
    const image = Object.assign(new Image(), { src: href });
    await image.decode();
    const canvas = Object.assign(document.createElement("canvas"), { width: 2 * image.width, height: 2 * image.height });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    href = canvas.toDataURL("image/png");
  }
  Object.assign(document.createElement("a"), { href, download: `trade-off.${kind}` }).click();
}

controls.addEventListener("change", (event) => {
  // Something has to count as a leak.
  if (!chosenView()) event.target.checked = true;
  showView();
});
for (const button of all("button", controls)) button.addEventListener("click", () => saveChart(button.value));
addEventListener("beforeprint", () => all("details").forEach((details) => (details.open = true)));
controls.hidden = false;
showView();
