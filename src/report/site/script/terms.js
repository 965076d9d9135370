// Shows a term's meaning beside it, in place of a jump to the list at the foot of the page.

const explanation = document.createElement("div");
/** @type {HTMLAnchorElement | null} */
let explainedTerm = null;

/** @param {HTMLAnchorElement} term */
function meaningOf(term) {
  return document.getElementById(term.hash.slice(1))?.querySelector("dd")?.textContent ?? "";
}

/** @param {HTMLAnchorElement | null} term None hides the explanation. */
function explain(term) {
  explainedTerm = term;
  explanation.textContent = term ? meaningOf(term) : "";
  if (!term) return;
  const margin = 8;
  const box = term.getBoundingClientRect();
  explanation.style.left = "0";
  const left = Math.min(box.left, document.documentElement.clientWidth - explanation.offsetWidth - margin);
  explanation.style.left = `${scrollX + Math.max(margin, left)}px`;
  const fitsBelow = box.bottom + margin + explanation.offsetHeight <= innerHeight;
  const top = fitsBelow ? box.bottom + margin : box.top - margin - explanation.offsetHeight;
  explanation.style.top = `${scrollY + top}px`;
}

/** @param {Event} event */
function termAt({ target }) {
  const term = target instanceof Element ? target.closest("a.term") : null;
  return term instanceof HTMLAnchorElement ? term : null;
}

explanation.id = "explanation";
explanation.setAttribute("role", "status");
document.querySelector("main")?.append(explanation);
document.getElementById("terms")?.removeAttribute("open");

document.addEventListener("click", (event) => {
  if (event.target === explanation) return;
  const term = termAt(event);
  if (term) event.preventDefault();
  explain(term === explainedTerm ? null : term);
});
document.addEventListener("mouseover", (event) => {
  const term = termAt(event);
  if (term) term.title = meaningOf(term);
});
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" || key === "Tab") explain(null);
});
