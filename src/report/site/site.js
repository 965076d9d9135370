"use strict";
// Every page is complete without this. It sorts tables, opens a linked step, and says how old the data is.

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} header
 */
function sortBy(table, header) {
  const isNumber = header.classList.contains("number");
  const was = header.getAttribute("aria-sort");
  const ascending = was ? was === "descending" : !isNumber;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: cell.dataset.key ?? cell.textContent ?? "" };
  });
  keyed.sort((a, b) => {
    // What is not known is not zero, and comes last either way.
    if (!a.key || !b.key) return Number(!a.key) - Number(!b.key);
    const order = isNumber ? Number(a.key) - Number(b.key) : a.key.localeCompare(b.key, "en", { numeric: true });
    return ascending ? order : -order;
  });
  table.tBodies[0].append(...keyed.map(({ row }) => row));
}

for (const table of document.querySelectorAll("table")) {
  for (const header of table.classList.contains("sortable") ? table.rows[0].cells : []) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    button.addEventListener("click", () => sortBy(table, header));
    header.append(button);
  }
}

const linked = document.getElementById(location.hash.slice(1));
if (linked instanceof HTMLDetailsElement) linked.open = true;

const newest = document.getElementById("newest");
if (newest instanceof HTMLTimeElement) {
  const days = Math.floor((Date.now() - Date.parse(newest.dateTime)) / 86_400_000);
  if (days > 1) newest.after(`, ${days} days ago`);
}
