"use strict";

const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const unpacked = new Map();

function element(tag, text) {
  const made = document.createElement(tag);
  made.textContent = text;
  return made;
}

async function detailsOf(number) {
  const size = Number(byId("packs").dataset.size);
  const pack = Math.floor(number / size);
  if (!unpacked.has(pack)) {
    const text = JSON.parse(byId("packs").textContent)[pack];
    const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    unpacked.set(pack, await new Response(stream).json());
  }
  return unpacked.get(pack)[number % size];
}

async function openCell(button) {
  const details = await detailsOf(Number(button.dataset.cell));
  const facts = Object.entries(details.facts);
  byId("details-title").textContent = details.title;
  byId("details").querySelector("dl").replaceChildren(
    ...facts.flatMap(([label, value]) => [element("dt", label), element("dd", value)]),
  );
  byId("logs").replaceChildren(
    ...details.logs.flatMap(([heading, log]) => [
      element("h3", heading),
      element("pre", log || "(no output)"),
    ]),
  );
  byId("details").showModal();
}

// Each grid is one stop for the Tab key, and the arrows move within it.
function makeTabStop(table, button) {
  for (const other of all('[tabindex="0"]', table)) other.tabIndex = -1;
  if (button) button.tabIndex = 0;
}

function move(event) {
  const cell = event.target.closest(".grid td");
  if (!cell) return;
  const table = cell.closest("table");
  const inRow = all("button", cell.parentElement);
  const inColumn = all(`tbody tr:not([hidden]) > :nth-child(${cell.cellIndex + 1}) button`, table);
  const step = (buttons, by) => buttons[buttons.indexOf(event.target) + by];
  const next = {
    ArrowLeft: step(inRow, -1),
    ArrowRight: step(inRow, 1),
    ArrowUp: step(inColumn, -1),
    ArrowDown: step(inColumn, 1),
    Home: inRow[0],
    End: inRow.at(-1),
  }[event.key];
  if (!next) return;
  event.preventDefault();
  makeTabStop(table, next);
  next.focus();
}

function filter() {
  const text = byId("find").value.trim().toLowerCase();
  const place = byId("where").value;
  const outcome = byId("outcome").value;
  for (const part of all("[data-place]")) part.hidden = !!place && part.dataset.place !== place;
  for (const table of all(".grid")) {
    for (const row of table.tBodies[0].rows) {
      const isNamed = row.dataset.name.toLowerCase().includes(text);
      row.hidden = !isNamed || (!!outcome && !row.querySelector(`.${outcome}`));
    }
    const first = table.querySelector("tbody tr:not([hidden]) button");
    table.parentElement.hidden ||= !first;
    makeTabStop(table, first);
  }
  for (const section of all(".scenario")) {
    section.hidden = !section.querySelector(".grids > :not([hidden])");
  }
  byId("nothing").hidden = !!document.querySelector(".scenario:not([hidden])");
}

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-cell]")) openCell(event.target);
});
document.addEventListener("keydown", move);
byId("filters").addEventListener("input", filter);
byId("filters").addEventListener("submit", (event) => event.preventDefault());
filter();
