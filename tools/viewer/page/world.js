// The picture of the world. A pan or a zoom redraws the last frame at once, and the run then sends a better one.

import { request, run } from './api.js';
import { Camera } from './camera.js';
import { BY_KIND, paletteOf } from './colours.js';
import { showStatus } from './controls.js';
import { byId, control, element, render, showText } from './dom.js';
import { dotRadius, drawDots, drawGround, drawingOrder, groundImage, surfaceOf } from './dots.js';
import { Feed } from './feed.js';
import { real } from './format.js';
import { Frame } from './frame.js';
import { listenToGestures, ZOOM_STEP } from './gestures.js';
import { showLegend } from './legend.js';
import { drawAxes, drawRing, drawTiles } from './overlay.js';
/** @import { Model } from './api.js' */
/** @import { Palette } from './colours.js' */
/** @import { Tile } from './overlay.js' */

const DOTS_WHILE_RUNNING = { fewest: 10_000, most: 40_000 };
const DOTS_AT_REST = 120_000;
/** Of the run's time. It is a little under the server's budget, which thus saves up for pans and zooms. */
const SHARE_FOR_FRAMES = 0.015;

const stage = byId('stage');
const colourChoice = control('colour', HTMLSelectElement);
const groundChoice = control('ground', HTMLSelectElement);
const planeChoice = control('plane', HTMLSelectElement);
const depthChoice = control('depth', HTMLInputElement);
export const followChoice = control('follow', HTMLInputElement);
const camera = new Camera();

/** What the other parts of the page want shown. They call `frameFeed.refresh` or `redraw` after a change. */
export const picture = {
  chosen: '',
  marks: 0,
  marksName: '',
  /** @type {Tile[]} */
  tiles: [],
  /** @type {(id: string) => void} */
  onPick: () => undefined,
};

/** @type {{frame: Frame, palette: Palette, order: Uint32Array, hasQuery: boolean, ground: HTMLCanvasElement | null} | null} */
let scene = null;
let isRedrawDue = false;
let dotsWhileRunning = 20_000;

function draw() {
  isRedrawDue = false;
  Object.assign(camera, { width: stage.clientWidth, height: stage.clientHeight });
  if (camera.isFitted) {
    camera.fit();
  }
  const [below, dots, over] = ['ground-layer', 'dot-layer', 'overlay'].map((id) =>
    surfaceOf(control(id, HTMLCanvasElement), camera),
  );
  if (!scene || !run.model) {
    return;
  }
  const { frame, ground } = scene;
  if (ground) {
    drawGround(below, camera, frame, ground);
  }
  const radius = dotRadius(camera, frame, run.model.hasSizes);
  drawDots(dots, camera, scene, radius);
  drawTiles(over, camera, picture.tiles);
  drawAxes(over, camera);
  if (frame.header.chosen > 0 && frame.id(frame.count) === picture.chosen) {
    const [x, y] = camera.axes.map((axis) => frame.place(frame.count, axis));
    drawRing(over, camera.across(x), camera.down(y), Math.min(radius * frame.size(frame.count), 40) + 7);
  }
  if (stage.matches(':focus-visible')) {
    drawRing(over, camera.width / 2, camera.height / 2, 3, '#5aa9ff');
  }
  stage.dataset.step = String(frame.header.step);
}

export function redraw() {
  if (!isRedrawDue) {
    isRedrawDue = true;
    requestAnimationFrame(draw);
  }
}

/**
 * Sets when to ask again, and asks for fewer dots if frames would be rare.
 * @param {number} cost
 */
function paceFrames(cost) {
  frameFeed.interval = Math.max(40, (1000 * cost) / SHARE_FOR_FRAMES);
  // A change is slow, so that one odd frame doesn't show.
  const change = (frameFeed.interval < 100 ? 1.05 : 1) / (frameFeed.interval > 200 ? 1.1 : 1);
  dotsWhileRunning = Math.round(
    Math.min(Math.max(dotsWhileRunning * change, DOTS_WHILE_RUNNING.fewest), DOTS_WHILE_RUNNING.most),
  );
}

async function loadFrame() {
  const { model } = run;
  const [colour, ground, marks, isWhole] = [
    colourChoice.value,
    groundChoice.value,
    picture.marks,
    camera.isFitted && !camera.isSliced,
  ];
  const follows = followChoice.checked && picture.chosen !== '';
  const dots = run.status.state === 'running' ? dotsWhileRunning : DOTS_AT_REST;
  const reply = await request('frame', {
    ...camera.region(),
    colour,
    ground,
    marks,
    dots,
    chosen: picture.chosen,
    follow: Number(follows),
  });
  const frame = new Frame(await reply.arrayBuffer());
  if (!model) {
    return;
  }
  paceFrames(frame.header.cost);
  if (isWhole) {
    camera.cover(frame.extent(model));
  }
  if (follows && followChoice.checked && frame.header.chosen > 0) {
    camera.centre = [...frame.header.origin];
  }
  const palette = paletteOf(frame, model, colour, ground);
  scene = {
    frame,
    palette,
    order: drawingOrder(frame, camera.axes[2]),
    hasQuery: marks !== 0,
    ground: palette.ground && groundImage(frame, palette.ground),
  };
  showText('world-error', '');
  showText('waiting', '');
  showLegend(scene, picture.marksName, isWhole);
  if (run.status.state === 'running' && frame.header.step > run.status.step) {
    run.status.step = frame.header.step;
    showStatus();
  }
  redraw();
}

export const frameFeed = new Feed(
  loadFrame,
  (message) => showText('world-error', message),
  40,
  () => run.model !== null,
);

/** @param {() => void} change */
function moveCamera(change) {
  change();
  redraw();
  frameFeed.refresh();
}

/**
 * @param {number} x
 * @param {number} y
 * @param {number} reach
 */
function pickAt(x, y, reach) {
  if (!scene) {
    return;
  }
  const { frame, order } = scene;
  const radius = dotRadius(camera, frame, run.model?.hasSizes ?? false);
  const [u, v] = camera.axes;
  let nearest = { dot: -1, distance: reach };
  for (const dot of order) {
    const distance = Math.hypot(camera.across(frame.place(dot, u)) - x, camera.down(frame.place(dot, v)) - y);
    // Of the discs that are hit, the last to be drawn is the one that is seen.
    const fromEdge = Math.max(0, distance - radius * frame.size(dot));
    nearest = fromEdge <= nearest.distance ? { dot, distance: fromEdge } : nearest;
  }
  if (nearest.dot >= 0) {
    picture.onPick(frame.id(nearest.dot));
  }
}

/** @type {import('./gestures.js').Moves} */
const moves = {
  pan: (right, down) =>
    moveCamera(() => {
      followChoice.checked = false;
      camera.pan(right, down);
    }),
  zoom: (factor, x, y) => moveCamera(() => (followChoice.checked ? camera.zoom(factor) : camera.zoom(factor, x, y))),
  fit: () =>
    moveCamera(() => {
      followChoice.checked = false;
      camera.fit();
    }),
  pick: pickAt,
};

/** @param {PointerEvent} event */
function showCellAt({ offsetX, offsetY }) {
  const value = scene?.frame.cellAt(camera.placeAt(offsetX, offsetY)) ?? null;
  showText('readout', value === null ? '' : `${scene?.palette.ground?.name} ${real(value, 5)}`);
}

function placeSlice() {
  camera.isSliced = control('slices', HTMLInputElement).checked;
  depthChoice.disabled = !camera.isSliced;
  const axis = camera.axes[2];
  camera.centre[axis] =
    (camera.extent?.low[axis] ?? 0) + camera.lengthOf(axis) * (camera.isSliced ? depthChoice.valueAsNumber : 0.5);
}

/**
 * Offers the fields that the model has now.
 * @param {Model} model
 */
export function offerChoices(model) {
  const option = (/** @type {string} */ value, text = value) => element('option', { value }, text);
  const [colour, ground] = [colourChoice.value, groundChoice.length > 0 ? groundChoice.value : model.ground];
  render(colourChoice, [
    option('', model.colour === '' ? 'kind' : 'default'),
    model.colour !== '' && option(BY_KIND, 'kind'),
    ...model.components.flatMap((component) => component.fields).map((field) => option(field)),
  ]);
  render(groundChoice, [option('', 'none'), ...model.grids.map((grid) => option(grid.name))]);
  for (const [choice, value] of /** @type {const} */ ([
    [colourChoice, colour],
    [groundChoice, ground],
  ])) {
    choice.selectedIndex = Math.max(
      0,
      [...choice.options].findIndex((each) => each.value === value),
    );
  }
  byId('ground-choice').hidden = model.grids.length === 0;
  const isSolid = model.dimensions === 3 || model.grids.some((grid) => grid.dimensions === 3);
  document.querySelectorAll('.for-3d').forEach((each) => each.toggleAttribute('hidden', !isSolid));
}

export function startWorld() {
  listenToGestures(stage, moves);
  stage.addEventListener('pointermove', showCellAt);
  stage.addEventListener('pointerleave', () => showText('readout', ''));
  byId('zoom-in').addEventListener('click', () => moves.zoom(ZOOM_STEP));
  byId('zoom-out').addEventListener('click', () => moves.zoom(1 / ZOOM_STEP));
  byId('fit').addEventListener('click', moves.fit);
  [colourChoice, groundChoice].forEach((choice) => choice.addEventListener('change', () => frameFeed.refresh()));
  [byId('slices'), depthChoice].forEach((choice) => choice.addEventListener('input', () => moveCamera(placeSlice)));
  planeChoice.addEventListener('change', () =>
    moveCamera(() => {
      camera.plane = planeChoice.value;
      camera.isFitted = !followChoice.checked;
      placeSlice();
    }),
  );
  followChoice.addEventListener('change', () =>
    moveCamera(() => followChoice.checked && camera.zoom(camera.isFitted ? 4 : 1)),
  );
  ['focus', 'blur'].forEach((name) => stage.addEventListener(name, redraw));
  new ResizeObserver(() => (camera.isFitted ? redraw() : moveCamera(() => undefined))).observe(stage);
}
