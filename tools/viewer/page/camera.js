/** @import { Box, Triple } from './api.js' */

/** The world's axes that run across, up and into the picture. @type {Record<string, Triple>} */
const PLANES = { xy: [0, 1, 2], xz: [0, 2, 1], yz: [1, 2, 0] };
export const AXIS_NAMES = 'xyz';
/** The share of the world's depth that a slice shows. */
export const SLICE = 0.1;

/** Maps the world to the picture, whose units are CSS pixels. */
export class Camera {
  plane = 'xy';
  /** @type {Triple} */
  centre = [0, 0, 0];
  scale = 1;
  width = 1;
  height = 1;
  /** Until the user pans or zooms, it keeps all of the world in sight. */
  isFitted = true;
  isSliced = false;
  /** What the world fills, as far as that has been seen. @type {Box | null} */
  extent = null;

  get axes() {
    return PLANES[this.plane];
  }

  /** @param {number} axis */
  lengthOf(axis) {
    return this.extent ? this.extent.high[axis] - this.extent.low[axis] : 0;
  }

  /** @param {number} x */
  across(x) {
    return this.width / 2 + (x - this.centre[this.axes[0]]) * this.scale;
  }

  /** @param {number} y */
  down(y) {
    return this.height / 2 - (y - this.centre[this.axes[1]]) * this.scale;
  }

  /**
   * From the picture to the world's plane.
   * @param {number} x
   * @param {number} y
   */
  placeAt(x, y) {
    const [u, v] = this.axes;
    return [this.centre[u] + (x - this.width / 2) / this.scale, this.centre[v] - (y - this.height / 2) / this.scale];
  }

  /**
   * Takes in what a whole frame fills. It shrinks only by much, or the picture would tremble.
   * @param {Box} box
   */
  cover(box) {
    const extent = this.extent ?? structuredClone(box);
    for (const axis of [0, 1, 2]) {
      const hasShrunk = box.high[axis] - box.low[axis] < 0.7 * this.lengthOf(axis);
      extent.low[axis] = hasShrunk ? box.low[axis] : Math.min(extent.low[axis], box.low[axis]);
      extent.high[axis] = hasShrunk ? box.high[axis] : Math.max(extent.high[axis], box.high[axis]);
    }
    this.extent = extent;
  }

  get fittedScale() {
    const margin = 60;
    const [u, v] = this.axes;
    const unitsPerPixel = Math.max(
      this.lengthOf(u) / Math.max(1, this.width - margin),
      this.lengthOf(v) / Math.max(1, this.height - margin),
    );
    return 1 / (unitsPerPixel || 0.01);
  }

  fit() {
    this.isFitted = true;
    for (const axis of this.axes.slice(0, this.isSliced ? 2 : 3)) {
      this.centre[axis] = (this.extent?.low[axis] ?? 0) + this.lengthOf(axis) / 2;
    }
    this.scale = this.fittedScale;
  }

  /**
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.isFitted = false;
    this.centre[this.axes[0]] -= right / this.scale;
    this.centre[this.axes[1]] += down / this.scale;
  }

  /**
   * Keeps that point of the picture still.
   * @param {number} factor
   */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    this.pan(this.width / 2 - x, this.height / 2 - y);
    this.scale = Math.min(Math.max(this.scale * factor, this.fittedScale / 1e3), this.fittedScale * 1e6);
    this.pan(x - this.width / 2, y - this.height / 2);
  }

  /** The parameters that ask for what it sees, with some more around for a pan to reveal. */
  region() {
    const reach = this.isFitted ? [0, 0] : [this.width, this.height].map((side) => (0.6 * side) / this.scale);
    reach.push(this.isSliced ? (SLICE * this.lengthOf(this.axes[2])) / 2 : 0);
    /** @type {Record<string, string | number>} */
    const parameters = { plane: this.plane };
    this.axes.forEach((axis, nth) => {
      const name = AXIS_NAMES[axis];
      parameters[name] = this.centre[axis];
      if (reach[nth] > 0) {
        parameters[`${name}0`] = this.centre[axis] - reach[nth];
        parameters[`${name}1`] = this.centre[axis] + reach[nth];
      }
    });
    return parameters;
  }
}
