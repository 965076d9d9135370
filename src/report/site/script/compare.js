// Shows one version's comparison, by hiding the parts that hold only for other versions.
/* global editAddress, linkedAnchor */

/** @param {HTMLSelectElement} picker */
function showComparison(picker) {
  const chosen = document.getElementById(picker.value);
  const position = Number(chosen?.dataset.position);
  for (const comparison of document.querySelectorAll(".comparison")) {
    comparison.classList.toggle("chosen", comparison === chosen);
  }
  for (const part of document.querySelectorAll(".part")) {
    const [first, last] = ["data-first", "data-last"].map((name) => Number(part.getAttribute(name)));
    part.toggleAttribute("hidden", position < first || position > last);
  }
  for (const group of document.querySelectorAll(".woven")) {
    group.toggleAttribute("hidden", !group.querySelector(".part:not([hidden])"));
  }
}

/** @param {HTMLSelectElement} picker */
function showLinkedComparison(picker) {
  const anchor = linkedAnchor();
  const isKnown = [...picker.options].some((option) => option.value === anchor);
  if (isKnown) picker.value = anchor;
  document.getElementById("unknown")?.toggleAttribute("hidden", isKnown || !anchor.startsWith("v"));
  showComparison(picker);
}

const versionPicker = document.getElementById("from");
if (versionPicker instanceof HTMLSelectElement) {
  document.getElementById("earlier")?.removeAttribute("open");
  versionPicker.addEventListener("change", () => {
    editAddress((address) => (address.hash = versionPicker.value));
    showLinkedComparison(versionPicker);
  });
  addEventListener("hashchange", () => showLinkedComparison(versionPicker));
  showLinkedComparison(versionPicker);
}
