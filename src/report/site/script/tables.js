// Sorts a table by a column. The order is kept in the address, so it survives Back and can be shared.
/* global editAddress */

/** @param {HTMLTableCellElement} header */
function columnName(header) {
  return (header.textContent ?? "").toLowerCase().replace(/[^a-z0-9]+/g, "-");
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} header
 * @param {boolean} ascending
 */
function sortBy(table, header, ascending) {
  const isNumber = header.classList.contains("number");
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const keyed = [...table.tBodies[0].rows].map((row) => {
    const cell = row.cells[header.cellIndex];
    return { row, key: cell.dataset.key ?? cell.textContent ?? "", position: Number(row.dataset.position) };
  });
  // Equal rows keep the page's own order, so that one address always gives one order.
  keyed.sort((a, b) => a.position - b.position);
  keyed.sort((a, b) => {
    // What is not known is not zero, and comes last either way.
    if (!a.key || !b.key) return Number(!a.key) - Number(!b.key);
    const order = isNumber ? Number(a.key) - Number(b.key) : a.key.localeCompare(b.key, "en", { numeric: true });
    return ascending ? order : -order;
  });
  table.tBodies[0].append(...keyed.map(({ row }) => row));
}

/** @param {HTMLTableElement} table */
function makeSortable(table) {
  const asked = new URLSearchParams(location.search);
  [...table.tBodies[0].rows].forEach((row, position) => (row.dataset.position = String(position)));
  for (const header of table.rows[0].cells) {
    const button = document.createElement("button");
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const was = header.getAttribute("aria-sort");
      const ascending = was ? was === "descending" : !header.classList.contains("number");
      sortBy(table, header, ascending);
      editAddress(({ searchParams }) => {
        searchParams.set("sort", columnName(header));
        searchParams.set("order", ascending ? "ascending" : "descending");
      });
    });
    if (asked.get("sort") === columnName(header)) sortBy(table, header, asked.get("order") === "ascending");
  }
}

for (const table of document.querySelectorAll("table")) {
  if (table.classList.contains("sortable")) makeSortable(table);
}
