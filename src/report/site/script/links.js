// Keeps the address and the open step in agreement.
/* global editAddress, linkedAnchor */

/**
 * Sends the reader on, if the anchor's subject is on another page. Returns whether it did.
 * @param {string} anchor
 */
function followMovedAnchor(anchor) {
  const [step] = anchor.split("/");
  const found = document.getElementById(anchor) ?? document.getElementById(step);
  if (found instanceof HTMLAnchorElement && found.classList.contains("forward")) {
    location.replace(found.href + anchor.slice(found.id.length));
    return true;
  }
  // An anchor that starts with a date has left the main page for that of its year.
  const year = /^(\d{4})-\d\d-\d\d/.exec(anchor)?.[1];
  const yearPage = year && document.querySelector(`.tabs a[href="${year}.html"]:not([aria-current])`);
  if (found || !(yearPage instanceof HTMLAnchorElement)) return false;
  location.replace(`${yearPage.href}#${anchor}`);
  return true;
}

function openLinkedStep() {
  const anchor = linkedAnchor();
  if (followMovedAnchor(anchor)) return;
  // A deeper reconstruction can take a change out of a step, and the step is then the nearest thing.
  const target = document.getElementById(anchor) ?? document.getElementById(anchor.split("/")[0]);
  const linkedStep = target?.closest(".step");
  if (!target || !linkedStep) return;
  for (const step of document.querySelectorAll(".step > details")) {
    step.toggleAttribute("open", step.parentElement === linkedStep);
  }
  target.scrollIntoView();
}

// Unlike `toggle`, a click is always the reader's doing. Enter and Space on a summary count as one.
for (const summary of document.querySelectorAll(".step > details > summary")) {
  summary.addEventListener("click", () => {
    const step = summary.parentElement;
    if (!(step instanceof HTMLDetailsElement)) return;
    if (!step.open) {
      editAddress((address) => (address.hash = step.id));
    } else if (step.contains(document.getElementById(linkedAnchor()))) {
      editAddress((address) => (address.hash = ""));
    }
  });
}

addEventListener("hashchange", openLinkedStep);
openLinkedStep();
