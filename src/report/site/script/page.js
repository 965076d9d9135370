"use strict";
// The site's script is these files, one after another. Every page but the search is complete without it.
/* exported editAddress, linkedAnchor */

document.documentElement.classList.add("scripted");

/**
 * Changes the address without adding to the history, so that Back still leaves the page.
 * @param {(address: URL) => void} edit
 */
function editAddress(edit) {
  const address = new URL(location.href);
  edit(address);
  history.replaceState(null, "", address);
}

/** The anchor in the address. Some programs escape the characters in a link that they pass on. */
function linkedAnchor() {
  return location.hash.slice(1).replace(/%(2F|3A|7E)/gi, (escape) => decodeURIComponent(escape));
}

/** Says how old the data is, which a file cannot know. */
function showAge() {
  const newest = document.getElementById("newest");
  if (!(newest instanceof HTMLTimeElement)) return;
  const days = Math.floor((Date.now() - Date.parse(newest.dateTime)) / 86_400_000);
  if (days > 1) newest.after(`, ${days} days ago`);
}

/**
 * Makes a chart one stop for the Tab key. The arrow keys move among its marks.
 * @param {Element} chart
 */
function moveByArrowKeys(chart) {
  const marks = [...chart.querySelectorAll("a")];
  marks.forEach((mark, index) => {
    mark.tabIndex = index === 0 ? 0 : -1;
    mark.addEventListener("keydown", (event) => {
      const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
      if (!step || event.altKey || event.metaKey || !marks[index + step]) return;
      event.preventDefault();
      mark.tabIndex = -1;
      marks[index + step].tabIndex = 0;
      marks[index + step].focus();
    });
  });
}

showAge();
document.querySelectorAll("figure > svg").forEach(moveByArrowKeys);
