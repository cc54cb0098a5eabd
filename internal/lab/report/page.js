"use strict";

/**
 * Shows a cell's details, and marks it in every map.
 * @param {string} cell its index
 * @returns {void}
 */
function choose(cell) {
  for (const detail of document.querySelectorAll("[data-detail]")) {
    detail.toggleAttribute("hidden", detail.getAttribute("data-detail") !== cell);
  }
  for (const tile of document.querySelectorAll("[data-cell]")) {
    tile.setAttribute("aria-pressed", String(tile.getAttribute("data-cell") === cell));
  }
  document.querySelector("aside")?.scrollTo(0, 0);
}

document.addEventListener("click", (/** @type {MouseEvent} */ event) => {
  const cell = event.target instanceof Element && event.target.getAttribute("data-cell");
  if (cell) choose(cell);
});
