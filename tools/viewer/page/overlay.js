// What is drawn over the world: its axes, the tiles, and the chosen entity.

import { AXIS_NAMES } from './camera.js';
import { tick } from './format.js';
/** @import { Box } from './api.js' */
/** @import { Camera } from './camera.js' */

/** @typedef {Box & {name: string, rank: number, entities: number, seconds: number}} Tile */

/** @param {number} rank */
export const rankColour = (rank) => `hsl(${(200 + rank * 137.5) % 360} 80% 68%)`;

/**
 * On a dark ground, so that it can be read on anything.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} x
 * @param {number} y
 */
function drawLabel(context, text, x, y, colour = '#b4bfd6') {
  Object.assign(context, { font: '11px system-ui, sans-serif', fillStyle: '#0a0d17' });
  const ink = context.measureText(text);
  const [left, top] = [x - ink.actualBoundingBoxLeft - 3, y - ink.actualBoundingBoxAscent - 3];
  context.fillRect(left, top, x + ink.actualBoundingBoxRight + 3 - left, y + ink.actualBoundingBoxDescent + 3 - top);
  context.fillStyle = colour;
  context.fillText(text, x, y);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 */
export function drawAxes(context, camera) {
  const least = 90 / camera.scale;
  const power = 10 ** Math.floor(Math.log10(least));
  const gap = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const marksAlong = (/** @type {number} */ nth, /** @type {number} */ side) => {
    const first = Math.ceil((camera.centre[camera.axes[nth]] - (side / 2 - 28) / camera.scale) / gap);
    return Array.from({ length: Math.ceil(side / 90) }, (_, step) => (first + step) * gap);
  };
  Object.assign(context, { textAlign: 'center', textBaseline: 'bottom' });
  for (const x of marksAlong(0, camera.width).filter((each) => camera.across(each) < camera.width - 40)) {
    drawLabel(context, tick(x, gap), camera.across(x), camera.height - 6);
    context.fillRect(Math.round(camera.across(x)), camera.height - 4, 1, 4);
  }
  drawLabel(context, AXIS_NAMES[camera.axes[0]], camera.width - 10, camera.height - 6, '#dbe2f1');
  Object.assign(context, { textAlign: 'left', textBaseline: 'middle' });
  for (const y of marksAlong(1, camera.height).filter((each) => camera.down(each) > 24)) {
    drawLabel(context, tick(y, gap), 7, camera.down(y));
    context.fillRect(0, Math.round(camera.down(y)), 4, 1);
  }
  drawLabel(context, AXIS_NAMES[camera.axes[1]], 7, 10, '#dbe2f1');
}

/**
 * In three dimensions, those at the camera's depth.
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {Tile[]} tiles
 */
export function drawTiles(context, camera, tiles) {
  const [u, v, w] = camera.axes;
  const beyond = (/** @type {Tile} */ tile) => Math.abs((tile.low[w] + tile.high[w]) / 2 - camera.centre[w]);
  const layer = tiles.reduce((nearest, tile) => (beyond(tile) < beyond(nearest) ? tile : nearest), tiles[0]);
  Object.assign(context, { textAlign: 'left', textBaseline: 'top' });
  for (const tile of tiles.filter((each) => each.low[w] === layer.low[w])) {
    const [x, y] = [camera.across(tile.low[u]), camera.down(tile.high[v])];
    const [width, height] = [camera.across(tile.high[u]) - x, camera.down(tile.low[v]) - y];
    Object.assign(context, { lineWidth: 4, strokeStyle: '#0a0d17' });
    context.strokeRect(x + 1, y + 1, width - 2, height - 2);
    Object.assign(context, { lineWidth: 1.5, strokeStyle: rankColour(tile.rank) });
    context.strokeRect(x + 1, y + 1, width - 2, height - 2);
    if (Math.min(width, 2 * height) > 44) {
      drawLabel(context, `rank ${tile.rank}`, x + 6, y + 5, rankColour(tile.rank));
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 */
export function drawRing(context, x, y, radius, colour = '#fff') {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
  for (const style of [
    { lineWidth: 5, strokeStyle: '#0a0d17' },
    { lineWidth: 2, strokeStyle: colour },
  ]) {
    Object.assign(context, style).stroke();
  }
}
