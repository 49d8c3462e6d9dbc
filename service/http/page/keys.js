// The keys, which work wherever the focus is, unless the control that has it needs them.

const PAN = 80; // pixels
export const ZOOM_STEP = 1.5;

/**
 * @param {import("./board.js").Board} board
 * @param {{undo: () => void, redo: () => void}} commands
 */
export function followKeys(board, { undo, redo }) {
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: () => board.pan(PAN, 0),
    ArrowRight: () => board.pan(-PAN, 0),
    ArrowUp: () => board.pan(0, PAN),
    ArrowDown: () => board.pan(0, -PAN),
    "+": () => board.zoom(ZOOM_STEP),
    "=": () => board.zoom(ZOOM_STEP),
    "-": () => board.zoom(1 / ZOOM_STEP),
    0: () => board.fit(),
    "Ctrl+z": undo,
    "Ctrl+Shift+z": redo,
    "Ctrl+y": redo,
  };
  let isTabbing = false;
  addEventListener("pointerdown", () => (isTabbing = false));
  addEventListener("keydown", (event) => {
    isTabbing ||= event.key === "Tab";
    const action = actions[nameOf(event)];
    if (!action || event.altKey || needsKey(event, isTabbing)) return;
    event.preventDefault();
    action();
  });
}

/** @param {KeyboardEvent} event */
function nameOf({ key, ctrlKey, metaKey, shiftKey }) {
  return ctrlKey || metaKey ? `Ctrl+${shiftKey ? "Shift+" : ""}${key.toLowerCase()}` : key;
}

/**
 * A box needs every key. Whoever came to a menu or a switch by Tab works it with the arrows.
 * @param {KeyboardEvent} event
 * @param {boolean} isTabbing
 */
function needsKey({ target, key }, isTabbing) {
  if (!(target instanceof Element)) return false;
  if (target.matches("[type=text], [type=number]")) return true;
  return (
    isTabbing && key.startsWith("Arrow") && target.matches("select, [type=radio], [type=range]")
  );
}
