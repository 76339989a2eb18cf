// Turns a mouse, fingers and keys into moves of the camera.

/**
 * @typedef {object} Moves
 * @property {(right: number, down: number) => void} pan
 * @property {(factor: number, x?: number, y?: number) => void} zoom
 * @property {() => void} fit
 * @property {(x: number, y: number, reach: number) => void} pick
 */

export const ZOOM_STEP = 1.5;

/**
 * @param {HTMLElement} stage
 * @param {Moves} moves
 */
function listenToPointers(stage, moves) {
  /** @type {Map<number, {x: number, y: number}>} */
  const pressed = new Map();
  let isDrag = false;
  const placeOf = (/** @type {MouseEvent} */ event) => {
    const { left, top } = stage.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };
  stage.addEventListener('pointerdown', (event) => {
    if (event.button === 0) {
      stage.setPointerCapture(event.pointerId);
      pressed.set(event.pointerId, placeOf(event));
      isDrag = pressed.size > 1;
    }
  });
  stage.addEventListener('pointermove', (event) => {
    const [before, now] = [pressed.get(event.pointerId), placeOf(event)];
    if (!before || (!isDrag && Math.hypot(now.x - before.x, now.y - before.y) < 5)) {
      return;
    }
    isDrag = true;
    const other = [...pressed.values()].find((each) => each !== before);
    moves.pan((now.x - before.x) / pressed.size, (now.y - before.y) / pressed.size);
    if (other) {
      const spread = (/** @type {typeof now} */ from) => Math.max(1, Math.hypot(from.x - other.x, from.y - other.y));
      moves.zoom(spread(now) / spread(before), (now.x + other.x) / 2, (now.y + other.y) / 2);
    }
    pressed.set(event.pointerId, now);
  });
  stage.addEventListener('pointerup', (event) => {
    if (pressed.delete(event.pointerId) && !isDrag) {
      const { x, y } = placeOf(event);
      moves.pick(x, y, 24);
    }
  });
  stage.addEventListener('pointercancel', (event) => pressed.delete(event.pointerId));
  stage.addEventListener(
    'wheel',
    (event) => {
      event.preventDefault();
      const { x, y } = placeOf(event);
      const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33);
      moves.zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), x, y); // A pinch on a touchpad comes with Ctrl.
    },
    { passive: false },
  );
}

/**
 * @param {HTMLElement} stage
 * @param {Moves} moves
 */
export function listenToGestures(stage, moves) {
  listenToPointers(stage, moves);
  stage.addEventListener('keydown', (event) => {
    const stride = event.shiftKey ? 8 : 48;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => moves.pan(stride, 0),
      ArrowRight: () => moves.pan(-stride, 0),
      ArrowUp: () => moves.pan(0, stride),
      ArrowDown: () => moves.pan(0, -stride),
      '+': () => moves.zoom(ZOOM_STEP),
      '=': () => moves.zoom(ZOOM_STEP),
      '-': () => moves.zoom(1 / ZOOM_STEP),
      0: moves.fit,
      Enter: () => moves.pick(stage.clientWidth / 2, stage.clientHeight / 2, Infinity),
    };
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : actions[event.key];
    if (action) {
      event.preventDefault();
      action();
    }
  });
}
