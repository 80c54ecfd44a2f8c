// Keeps live updates from moving the control that the mouse is on.

/** @type {Element | null} */
let pointedAt = null;

/** @type {Map<Element, () => void>} */
const held = new Map();

document.addEventListener("pointerover", (event) => {
  const isMouse = event.pointerType === "mouse" && event.target instanceof Element;
  point(isMouse ? event.target.closest("button, a, summary, label, input, select, textarea") : null);
});
document.documentElement.addEventListener("pointerleave", () => point(null));

/** @param {Element | null} control */
function point(control) {
  pointedAt = control;
  for (const [region, update] of [...held]) steadily(region, update);
}

/**
 * Makes a change that may resize `region`: now, or once the mouse has left the controls in and below it.
 * @param {Element} region
 * @param {() => void} update It replaces any that is still held for the region.
 */
export function steadily(region, update) {
  held.delete(region);
  if (pointedAt?.isConnected && region.isConnected) {
    const [control, area] = [pointedAt.getBoundingClientRect(), region.getBoundingClientRect()];
    const wouldMove = control.top >= area.top && control.left < area.right && control.right > area.left;
    if (wouldMove && pointedAt.closest("main") && !pointedAt.closest("dialog")) return void held.set(region, update);
  }
  update();
}
