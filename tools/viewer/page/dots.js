// Draws the grid and the entities. The discs go straight into pixels, since a canvas's paths are too slow for so many.

import { SLICE } from './camera.js';
import { MATCH_COLOUR } from './colours.js';
import { rangeOf } from './frame.js';
/** @import { Camera } from './camera.js' */
/** @import { ColourScale, Palette } from './colours.js' */
/** @import { Frame } from './frame.js' */

/**
 * Gives a canvas the camera's size, and clears it.
 * @param {HTMLCanvasElement} canvas
 * @param {Camera} camera
 */
export function surfaceOf(canvas, camera) {
  const density = Math.min(devicePixelRatio, 2);
  const [width, height] = [camera.width, camera.height].map((side) => Math.max(1, Math.round(side * density)));
  if (canvas.width !== width || canvas.height !== height) {
    Object.assign(canvas, { width, height });
  }
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.setTransform(density, 0, 0, density, 0, 0);
  context.clearRect(0, 0, camera.width, camera.height);
  return context;
}

/**
 * @param {Frame} frame
 * @param {ColourScale} scale
 */
export function groundImage(frame, scale) {
  const [width, height] = frame.header.raster.size;
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  frame.cells.forEach((value, cell) => {
    pixels[(height - 1 - Math.floor(cell / width)) * width + (cell % width)] = Number.isFinite(value)
      ? scale.of(value) | 0xff000000
      : 0;
  });
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  canvas.getContext('2d')?.putImageData(image, 0, 0);
  return canvas;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {Frame} frame
 * @param {HTMLCanvasElement} image
 */
export function drawGround(context, camera, frame, image) {
  const { size, low, pixel } = frame.header.raster;
  const [width, height] = [size[0] * pixel[0], size[1] * pixel[1]];
  context.imageSmoothingEnabled = false;
  context.drawImage(
    image,
    camera.across(low[0]),
    camera.down(low[1] + height),
    width * camera.scale,
    height * camera.scale,
  );
}

/**
 * The dots from the furthest to the nearest, and then the marked ones.
 * @param {Frame} frame
 * @param {number} depthAxis
 */
export function drawingOrder(frame, depthAxis) {
  const layers = 256;
  const [low, high] = rangeOf(frame.count, (dot) => frame.place(dot, depthAxis));
  const layerOf = new Uint16Array(frame.count);
  const starts = new Uint32Array(2 * layers + 1);
  for (let dot = 0; dot < frame.count; dot++) {
    const share = (frame.place(dot, depthAxis) - low) / (high - low) || 0;
    layerOf[dot] = Math.floor((layers - 1) * share) + (dot >= frame.header.plain ? layers : 0);
    starts[layerOf[dot] + 1]++;
  }
  starts.forEach((_, layer) => (starts[layer] += starts[layer - 1] ?? 0));
  const order = new Uint32Array(frame.count);
  layerOf.forEach((layer, dot) => (order[starts[layer]++] = dot));
  return order;
}

/**
 * The radius of a dot of size 1, in the picture, at which the discs would cover about a third of the world.
 * @param {Camera} camera
 * @param {Frame} frame
 * @param {boolean} hasSizes Sizes that come from a field count beside their mean.
 */
export function dotRadius(camera, frame, hasSizes) {
  const [wide, tall] = [camera.lengthOf(camera.axes[0]), camera.lengthOf(camera.axes[1])];
  const dots = Math.max(1, frame.header.entities * frame.header.share * (camera.isSliced ? SLICE : 1));
  const inPlane = Math.max(Math.sqrt((wide * tall) / dots), Math.max(wide, tall) / dots);
  // In a solid, dots hide each other, and may be larger.
  const inSpace = Math.cbrt((wide * tall * camera.lengthOf(camera.axes[2]) * (camera.isSliced ? SLICE : 1)) / dots);
  const spacing = Math.sqrt(inPlane * Math.max(inPlane, inSpace)) * camera.scale;
  let sizes = 0;
  for (let dot = 0; hasSizes && dot < frame.count; dot++) {
    sizes += frame.size(dot);
  }
  return Math.min(Math.max(0.32 * spacing || Infinity, 0.7), 8) * (sizes > 0 ? frame.count / sizes : 1);
}

/**
 * @param {ImageData} image
 * @param {number} x
 * @param {number} y
 * @param {number} radius
 * @param {number} colour
 */
function addDisc({ data, width, height }, x, y, radius, colour) {
  const [red, green, blue] = [colour & 255, (colour >> 8) & 255, (colour >> 16) & 255];
  const reach = radius + 0.5;
  const [lastColumn, lastRow] = [
    Math.min(width - 1, Math.floor(x + radius)),
    Math.min(height - 1, Math.floor(y + radius)),
  ];
  for (let row = Math.max(0, Math.floor(y - radius)); row <= lastRow; row++) {
    for (let column = Math.max(0, Math.floor(x - radius)); column <= lastColumn; column++) {
      const cover = Math.min(1, reach - Math.sqrt((column + 0.5 - x) ** 2 + (row + 0.5 - y) ** 2));
      if (cover > 0) {
        const at = 4 * (row * width + column);
        const opacity = cover + (data[at + 3] / 255) * (1 - cover);
        const weight = cover / opacity;
        data[at] += weight * (red - data[at]);
        data[at + 1] += weight * (green - data[at + 1]);
        data[at + 2] += weight * (blue - data[at + 2]);
        data[at + 3] = 255 * opacity;
      }
    }
  }
}

/** It is kept, since a new one for each frame would keep the garbage collector busy. */
let dotImage = new ImageData(1, 1);

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Camera} camera
 * @param {{frame: Frame, palette: Palette, order: Uint32Array, hasQuery: boolean}} scene
 * @param {number} radius
 */
export function drawDots(context, camera, { frame, palette, order, hasQuery }, radius) {
  const { width, height } = context.canvas;
  dotImage = dotImage.width === width && dotImage.height === height ? dotImage : new ImageData(width, height);
  dotImage.data.fill(0);
  const density = width / camera.width;
  const [u, v] = camera.axes;
  const dimmed = (/** @type {number} */ colour) => ((colour >> 2) & 0x3f3f3f) + ((colour >> 3) & 0x1f1f1f) + 0x100a08;
  const leastMatchRadius = frame.header.marked < 2000 ? 2.2 : 0;
  for (const dot of order) {
    const isMatch = dot >= frame.header.plain;
    const plainColour = hasQuery ? dimmed(palette.dots[dot]) : palette.dots[dot];
    const size = Math.min(Math.max(radius * frame.size(dot), isMatch ? leastMatchRadius : 0.4), 40);
    addDisc(
      dotImage,
      density * camera.across(frame.place(dot, u)),
      density * camera.down(frame.place(dot, v)),
      density * size,
      isMatch ? MATCH_COLOUR : plainColour,
    );
  }
  context.putImageData(dotImage, 0, 0);
}
