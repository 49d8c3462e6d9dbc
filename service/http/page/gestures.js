// Turns the pointer, the wheel and the keys into moves of the view, and clicks and drags on tiles.

/** @typedef {import("./api.js").Point} Point */

/** @typedef {(tile: Point) => void} Drag Follows the pointer until it is released. */

/**
 * @typedef {object} Handlers
 * @property {(tile: Point, pixel: Point) => Drag | null} press If null, dragging pans.
 * @property {(tile: Point, withShift: boolean) => void} click After a press that took no drag.
 * @property {(tile: Point | null) => void} hover
 */

const CLICK_SLACK = 4; // pixels that a click may slip
const KEY_PAN = 80; // pixels

/**
 * @param {import("./board.js").Board} board
 * @param {Handlers} handlers
 */
export function followGestures(board, handlers) {
  followPointer(board, handlers);
  followKeys(board);
  board.canvas.addEventListener("contextmenu", (event) => event.preventDefault());
  board.canvas.addEventListener("pointerleave", () => handlers.hover(null));
  board.canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30);
    const speed = event.ctrlKey ? 0.01 : 0.002; // a pinch on a touchpad comes with Control
    board.zoom(Math.exp(-pixels * speed), pixelOf(board, event));
  });
}

/**
 * @param {import("./board.js").Board} board
 * @param {MouseEvent} event
 * @returns {Point}
 */
function pixelOf(board, event) {
  const { left, top } = board.canvas.getBoundingClientRect();
  return [event.clientX - left, event.clientY - top];
}

/**
 * @param {import("./board.js").Board} board
 * @param {Handlers} handlers
 */
function followPointer(board, handlers) {
  const { canvas } = board;
  /** @type {{last: Point, drag: Drag | null, isClick: boolean} | null} */
  let held = null;

  /** @type {(pixel: Point) => Point} */
  const tileAt = (pixel) => {
    const [x, y] = board.toPlace(pixel);
    return [Math.floor(x), Math.floor(y)];
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary) return;
    const pixel = pixelOf(board, event);
    const drag = event.button === 0 ? handlers.press(tileAt(pixel), pixel) : null;
    held = { last: pixel, drag, isClick: event.button === 0 && !drag };
    canvas.setPointerCapture(event.pointerId);
  });

  canvas.addEventListener("pointermove", (event) => {
    if (!event.isPrimary) return;
    const pixel = pixelOf(board, event);
    if (held?.drag) {
      held.drag(tileAt(pixel));
    } else if (held) {
      const [right, down] = [pixel[0] - held.last[0], pixel[1] - held.last[1]];
      if (held.isClick && Math.hypot(right, down) <= CLICK_SLACK) return;
      held = { last: pixel, drag: null, isClick: false };
      board.pan(right, down);
    }
    handlers.hover(tileAt(pixel));
  });

  canvas.addEventListener("pointerup", (event) => {
    if (held?.isClick) handlers.click(tileAt(held.last), event.shiftKey);
    held = null;
  });
  canvas.addEventListener("pointercancel", () => (held = null));
}

/** @param {import("./board.js").Board} board */
function followKeys(board) {
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: () => board.pan(KEY_PAN, 0),
    ArrowRight: () => board.pan(-KEY_PAN, 0),
    ArrowUp: () => board.pan(0, KEY_PAN),
    ArrowDown: () => board.pan(0, -KEY_PAN),
    "+": () => board.zoom(1.5),
    "=": () => board.zoom(1.5),
    "-": () => board.zoom(1 / 1.5),
    0: () => board.fit(),
  };
  board.canvas.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}
