"use strict";
// The view lives in the address, as in #attempts?cause=timeout, so Back, a reload and a sent link all keep it.
// Every figure is on the page without this script. Names are read and written only as text.

document.documentElement.classList.add("scripted");

const FIRST_ROWS = 15;
const MORE_ROWS = 200;
const EVERYWHERE = ["repo", "workflow"]; // The other filters are for the attempts alone.
const collator = new Intl.Collator("en", { numeric: true });
const lists = [];

function readAddress(hash = location.hash) {
  const [place, query] = hash.slice(1).split("?");
  return { place, view: new URLSearchParams(query) };
}

function go({ place, view }, how = "pushState") {
  history[how]({}, "", `#${place}${view.size ? `?${view}` : ""}`);
  show();
}

function change(edit, how) {
  const address = readAddress();
  edit(address.view);
  go(address, how);
}

function show() {
  const { place, view } = readAddress();
  const chosen = {};
  for (const control of document.querySelectorAll(".controls [name]")) {
    control.value = view.get(control.name) ?? "";
    control.value ||= ""; // A menu goes back to "All" if an older page's address names what this one lacks.
    chosen[control.name] = control;
  }
  const using = (names) => names.map((name) => chosen[name]).filter((control) => control?.value);
  const label = (control) => control.selectedOptions?.[0].text ?? `"${control.value}"`;
  for (const list of lists) {
    const controls = using(list.name === "attempts" ? Object.keys(chosen) : EVERYWHERE);
    const matches = showList(list, controls, view, place);
    const section = list.body.closest("section");
    section.querySelector(".narrowed")?.replaceChildren(controls.length ? `: ${controls.map(label).join(", ")}` : "");
    if (list.name === "attempts") {
      section.querySelector("[role=status]").textContent = `${format(matches)} attempt${matches === 1 ? "" : "s"}`;
      section.querySelector(".clear").hidden = !controls.length;
    }
  }
}

// Returns how many of its items pass the filters.
function showList(list, controls, view, place) {
  const tags = controls.filter((control) => control.name !== "q").map((control) => control.value);
  const words = (controls.find((control) => control.name === "q")?.value ?? "").toLowerCase().split(/\s+/);
  const most = Number(view.get(`${list.name}-rows`)) || list.first;
  let matches = 0;
  for (const item of sortList(list, view.get(`${list.name}-sort`) ?? "")) {
    const hasTags = !item.tags || tags.every((tag) => item.tags.has(tag));
    const isMatch = hasTags && words.every((word) => item.text.includes(word));
    matches += isMatch ? 1 : 0;
    item.element.hidden = !isMatch || (matches > most && !(place && item.element.id === place));
  }
  list.more.hidden = matches <= most;
  list.more.textContent = `Show ${format(Math.min(MORE_ROWS, matches - most))} more`;
  list.none.hidden = matches > 0 || !list.items.length;
  return matches;
}

// The order is a column's number from 1, with a minus for downwards.
function sortList(list, order) {
  const header = list.headers[Math.abs(order) - 1];
  if (order !== list.order) {
    const key = (item) => sortKey(item.element.cells[header.cellIndex]);
    const compare = header?.matches(".number") ? (a, b) => a - b : collator.compare;
    list.order = order;
    list.sorted = header ? list.items.toSorted((a, b) => compare(key(a), key(b)) * Math.sign(order)) : list.items;
    list.body.append(...list.sorted.map((item) => item.element));
    for (const other of list.headers) {
      other.ariaSort = other === header ? (order < 0 ? "descending" : "ascending") : null;
    }
  }
  return list.sorted;
}

function sortKey(cell) {
  const [, number, hours] = cell.textContent.replaceAll(",", "").match(/(-?[\d.]+)( h\b)?/) ?? [];
  return cell.matches(".number") ? (number ?? 0) * (hours ? 60 : 1) : cell.textContent;
}

function setUpList(container) {
  const body = container.tBodies?.[0] ?? container;
  const list = {
    name: container.dataset.list,
    first: Number(container.dataset.first ?? FIRST_ROWS),
    body,
    headers: [...(container.tHead?.rows[0].cells ?? [])],
    items: [...body.children].map((element) => ({
      element,
      tags: element.dataset.tags && new Set(element.dataset.tags.split(" ")),
      text: `${element.textContent} ${element.dataset.tags?.split(" ")[0]}`.toLowerCase(),
    })),
    more: create("button", { type: "button", className: "rest" }),
    none: create("p", { className: "calm", textContent: "Nothing matches the filter." }),
  };
  list.more.addEventListener("click", () => {
    const shown = list.items.filter((item) => !item.element.hidden).length;
    change((view) => view.set(`${list.name}-rows`, shown + MORE_ROWS), "replaceState");
  });
  list.headers.forEach((header, column) => {
    const first = header.matches(".number") ? -(column + 1) : column + 1;
    const button = create("button", { type: "button", textContent: header.textContent });
    button.addEventListener("click", () => {
      change((view) => view.set(`${list.name}-sort`, Number(list.order) === first ? -first : first), "replaceState");
    });
    header.replaceChildren(button);
  });
  container.after(list.more, list.none);
  container.classList.add("ready");
  lists.push(list);
}

function setUpControl(control) {
  control.addEventListener("input", () => {
    const edit = (view) => {
      // A workflow belongs to one repository, so the later choice of the two stands alone.
      (EVERYWHERE.includes(control.name) ? EVERYWHERE : [control.name]).forEach((name) => view.delete(name));
      if (control.value) {
        view.set(control.name, control.value);
      }
    };
    change(edit, control.name === "q" ? "replaceState" : "pushState");
  });
}

function followLink(event) {
  const link = event.target.closest('a[href^="#"]');
  if (link && !event.defaultPrevented && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
    event.preventDefault();
    const address = readAddress(link.getAttribute("href"));
    go(link.closest("nav") ? { ...address, view: readAddress().view } : address);
    moveToPlace();
  }
}

function moveToPlace() {
  const target = document.getElementById(readAddress().place);
  target?.focus({ preventScroll: true });
  target?.scrollIntoView();
}

// Only a page that is served over plain HTTP lacks the clipboard.
function setUpCopy(button) {
  button.hidden = !navigator.clipboard;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(JSON.parse(button.dataset.patch));
    button.textContent = "Copied, for git apply";
  });
}

function create(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function format(number) {
  return number.toLocaleString("en");
}

// The chart is one stop for Tab, and arrow keys move within it. A first tap shows a day, and a second lists it.
function setUpChart(chart) {
  const columns = [...chart.children];
  let current = columns[0];
  let isFirstTap = false;

  function moveTo(column) {
    current.tabIndex = -1;
    current = column;
    current.tabIndex = 0;
    current.focus({ preventScroll: true });
  }

  for (const column of columns) {
    column.tabIndex = column === current ? 0 : -1;
  }
  chart.addEventListener("keydown", (event) => {
    isFirstTap = false;
    const place = columns.indexOf(document.activeElement);
    const places = { ArrowLeft: place - 1, ArrowRight: place + 1, Home: 0, End: columns.length - 1 };
    if (columns[places[event.key]]) {
      event.preventDefault();
      moveTo(columns[places[event.key]]);
    }
  });
  chart.addEventListener("pointerdown", (event) => {
    isFirstTap = event.pointerType === "touch" && event.target.closest(".column") !== document.activeElement;
  });
  chart.addEventListener("click", (event) => {
    const column = event.target.closest(".column");
    if (column && isFirstTap) {
      event.preventDefault();
      moveTo(column);
    }
  });
}

document.addEventListener("DOMContentLoaded", () => {
  document.querySelectorAll("[data-list]").forEach(setUpList);
  document.querySelectorAll(".controls [name]").forEach(setUpControl);
  document.querySelectorAll("[data-patch]").forEach(setUpCopy);
  document.querySelectorAll(".columns").forEach(setUpChart);
  document.addEventListener("click", followLink);
  // After Back or a reload, the browser itself returns to where the reader was.
  window.addEventListener("popstate", (event) => {
    show();
    if (!event.state) {
      moveToPlace();
    }
  });
  show();
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
    moveToPlace();
  }
});
