"use strict";
// Filters and sorts the list of attempts, and makes the day chart easier by keyboard and touch.
// Every figure is on the page without it. Names are read and written only as text.

document.documentElement.classList.add("scripted");

const FIRST_ROWS = 25;
const MORE_ROWS = 200;

function setUpList(section) {
  const body = section.querySelector("tbody");
  const menus = [...section.querySelectorAll("select")];
  const search = section.querySelector("input");
  const status = section.querySelector("[role=status]");
  const clear = section.querySelector(".clear");
  const rest = section.querySelector(".rest");
  const rows = [...body.rows].map((element) => ({
    element,
    tags: new Set(element.dataset.tags.split(" ")),
    cells: [...element.cells].map((cell) => cell.textContent.toLowerCase()),
  }));
  let followed = null; // The data of the link that led here.
  let mostRows = FIRST_ROWS;

  function show() {
    const filters = [followed?.filter, ...menus.map((menu) => menu.value)].filter(Boolean);
    const terms = filters.flatMap((filter) => filter.split(" ")).map((term) => term.split("|"));
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    let matches = 0;
    for (const row of rows) {
      const hasTags = terms.every((choices) => choices.some((tag) => row.tags.has(tag)));
      const isMatch = hasTags && words.every((word) => row.cells.some((cell) => cell.includes(word)));
      matches += isMatch ? 1 : 0;
      row.element.hidden = !isMatch || matches > mostRows;
    }
    const isOnlyLink = followed && filters.length === 1 && !words.length;
    status.textContent = describe(matches, isOnlyLink ? Number(followed.total) : matches);
    clear.hidden = !filters.length && !words.length;
    rest.hidden = matches <= mostRows;
    rest.textContent = `Show ${format(Math.min(MORE_ROWS, matches - mostRows))} more`;
  }

  function describe(matches, total) {
    let sentence = `${format(matches)} ${matches === 1 ? "attempt" : "attempts"}`;
    if (total > matches) {
      sentence = `${format(matches)} of ${format(total)} attempts; the rest are not listed on this page`;
    }
    if (matches > mostRows) {
      sentence += `. The first ${format(mostRows)} are shown`;
    }
    return followed ? `${followed.label}: ${sentence}.` : `${sentence}.`;
  }

  function showFromTop() {
    mostRows = FIRST_ROWS;
    show();
  }

  function startAfresh(link) {
    followed = link;
    for (const control of [...menus, search]) {
      control.value = "";
    }
    showFromTop();
  }

  function sortBy(header) {
    const column = header.cellIndex;
    const isNumber = header.dataset.sort === "number";
    const isDescending = header.ariaSort ? header.ariaSort === "ascending" : isNumber || column === 0;
    const collator = new Intl.Collator("en", { numeric: true });
    const key = (row) => (isNumber ? row.cells[column].replaceAll(",", "") : row.cells[column]);
    rows.sort((first, second) => collator.compare(key(first), key(second)) * (isDescending ? -1 : 1));
    body.append(...rows.map((row) => row.element));
    for (const other of header.parentElement.cells) {
      other.removeAttribute("aria-sort");
    }
    header.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    showFromTop();
  }

  for (const header of section.querySelectorAll("th[data-sort]")) {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...header.childNodes);
    button.addEventListener("click", () => sortBy(header));
    header.append(button);
  }
  for (const control of [...menus, search]) {
    control.addEventListener("input", showFromTop);
  }
  clear.addEventListener("click", () => {
    startAfresh(null);
    section.focus();
  });
  rest.addEventListener("click", () => {
    const last = body.querySelectorAll("tr:not([hidden])")[mostRows - 1];
    mostRows += MORE_ROWS;
    show();
    last.querySelector("a").focus({ preventScroll: true });
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href="#attempts"]');
    if (link && !event.defaultPrevented) {
      startAfresh(link.dataset.filter ? link.dataset : null);
    }
  });
  show();
  body.classList.add("ready");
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
  document.querySelectorAll("#attempts").forEach(setUpList);
  document.querySelectorAll(".columns").forEach(setUpChart);
});
