// Turns the pointer and the wheel into moves of the view, and clicks and drags on tiles.

/** @typedef {import("./api.js").Point} Point */

/** @typedef {(tile: Point) => void} Drag Follows the pointer until it is released. */

/**
 * @typedef {object} Handlers
 * @property {(tile: Point, pixel: Point) => Drag | null} press If null, dragging pans.
 * @property {() => void} release After a press that took a drag.
 * @property {(tile: Point, withShift: boolean) => void} click After a press that took no drag.
 * @property {(tile: Point | null) => void} hover
 */

const CLICK_SLACK = 4; // pixels that a click may slip

/**
 * @param {import("./board.js").Board} board
 * @param {Handlers} handlers
 */
export function followGestures(board, handlers) {
  followPointer(board, handlers);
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

  const letGo = () => {
    if (held?.drag) handlers.release();
    held = null;
  };
  canvas.addEventListener("pointerup", (event) => {
    if (held?.isClick) handlers.click(tileAt(held.last), event.shiftKey);
    letGo();
  });
  canvas.addEventListener("pointercancel", letGo);
}
