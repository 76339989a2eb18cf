// Reads a frame, which viewer/frames.hpp describes.

/** @import { Box, Model, Triple } from './api.js' */

/**
 * @typedef {object} FrameHeader
 * @property {number} step
 * @property {number} cost The seconds that it has taken from the run.
 * @property {number} entities
 * @property {number} share
 * @property {Triple} origin
 * @property {number} plain
 * @property {number} marked
 * @property {number} chosen
 * @property {{name: string, components: string[]}[]} kinds
 * @property {{size: [number, number], low: [number, number], pixel: [number, number]}} raster
 */

const DOT_BYTES = 40;
const DOT_FLOATS = DOT_BYTES / 4;

export class Frame {
  /** @param {ArrayBuffer} buffer */
  constructor(buffer) {
    const start = 4 + new Uint32Array(buffer, 0, 1)[0];
    /** @type {FrameHeader} */
    this.header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, start - 4)));
    /** The chosen entity's dot comes after these. */
    this.count = this.header.plain + this.header.marked;
    const length = (this.count + this.header.chosen) * DOT_BYTES;
    this.bytes = new Uint8Array(buffer, start, length);
    this.floats = new Float32Array(buffer, start, length / 4);
    this.doubles = new Float64Array(buffer, start, length / 8);
    this.ids = new BigUint64Array(buffer, start, length / 8);
    this.cells = new Float32Array(buffer, start + length);
  }

  /** @param {number} dot */
  id(dot) {
    return String(this.ids[(dot * DOT_BYTES) / 8]);
  }

  /**
   * @param {number} dot
   * @param {number} axis
   */
  place(dot, axis) {
    return this.header.origin[axis] + this.floats[dot * DOT_FLOATS + 4 + axis];
  }

  /** @param {number} dot */
  shade(dot) {
    return this.doubles[(dot * DOT_BYTES) / 8 + 1];
  }

  /** @param {number} dot */
  size(dot) {
    return this.floats[dot * DOT_FLOATS + 7];
  }

  /** As a pixel's red, green and blue. @param {number} dot */
  colour(dot) {
    const at = dot * DOT_BYTES + 32;
    return this.bytes[at] | (this.bytes[at + 1] << 8) | (this.bytes[at + 2] << 16);
  }

  /** @param {number} dot */
  kind(dot) {
    return this.bytes[dot * DOT_BYTES + 35];
  }

  /** Whether the model's `adjust` has coloured it. @param {number} dot */
  hasOwnColour(dot) {
    return this.bytes[dot * DOT_BYTES + 36] !== 0;
  }

  /**
   * The grid's value at a place in the plane, if it has one there.
   * @param {number[]} place
   */
  cellAt(place) {
    const { size, low, pixel } = this.header.raster;
    const [column, line] = place.map((x, nth) => Math.floor((x - low[nth]) / pixel[nth]));
    return column >= 0 && column < size[0] && line >= 0 && line < size[1] ? this.cells[line * size[0] + column] : null;
  }

  /**
   * The box that is worth showing: that of the model, or else of its grids and its entities.
   * @param {Model} model
   * @returns {Box}
   */
  extent(model) {
    /** @type {Box} */
    const box = { low: [0, 0, 0], high: [...model.box] };
    for (const axis of [0, 1, 2].filter((each) => model.box[each] === 0)) {
      const ends = [...this.#span(axis), ...model.grids.flatMap((grid) => [grid.low[axis], grid.high[axis]])].filter(
        Number.isFinite,
      );
      [box.low[axis], box.high[axis]] = ends.length > 0 ? [Math.min(...ends), Math.max(...ends)] : [0, 0];
    }
    return box;
  }

  /** A few strays don't get to shrink all the others to a point. @param {number} axis */
  #span(axis) {
    const all = rangeOf(this.count, (dot) => this.place(dot, axis));
    const stride = Math.ceil(this.count / 1000);
    const some = Float64Array.from({ length: this.count / stride || 0 }, (_, nth) =>
      this.place(nth * stride, axis),
    ).sort();
    const strays = Math.floor(some.length / 100);
    const [low, high] = [some[strays], some[some.length - 1 - strays]];
    return high > low ? [Math.max(all[0], low - (high - low)), Math.min(all[1], high + (high - low))] : all;
  }
}

/**
 * The least and the greatest of the finite values, which are in the wrong order if there are none.
 * @param {number} count
 * @param {(nth: number) => number} valueOf
 * @returns {[number, number]}
 */
export function rangeOf(count, valueOf) {
  let low = Infinity;
  let high = -Infinity;
  for (let nth = 0; nth < count; nth++) {
    const value = valueOf(nth);
    if (Number.isFinite(value)) {
      low = Math.min(low, value);
      high = Math.max(high, value);
    }
  }
  return [low, high];
}
