// From a frame's numbers to colours, which are packed as the bytes of a pixel.

import { rangeOf } from './frame.js';
/** @import { Model, Triple } from './api.js' */
/** @import { Frame } from './frame.js' */

export const MATCH_COLOUR = 0x5cf0ff;
export const LACKING_COLOUR = 0x6b5a52;
/** The choice of colour that asks for the kinds alone. */
export const BY_KIND = '-';

/** @param {number} colour */
export const css = (colour) => `rgb(${colour & 255} ${(colour >> 8) & 255} ${(colour >> 16) & 255})`;

/** For a view with no kinds. The model's own colours for sets of components come by lot, and two may be alike. */
const SET_COLOURS = [0xffa95a, 0x4297f2, 0xa0d35f, 0x6b6bf5, 0xf58cc0, 0xe0e06a, 0xe6e6e6, 0xc77df0];
/** Each set keeps the colour that it got when it was first seen. @type {string[]} */
const setsSeen = [];

/** @param {string[]} components */
function colourOfSet(components) {
  const name = components.join();
  if (name !== '' && !setsSeen.includes(name) && setsSeen.length < SET_COLOURS.length) {
    setsSeen.push(name);
  }
  return setsSeen.includes(name) ? SET_COLOURS[setsSeen.indexOf(name)] : null;
}

/** Maps a range of numbers to colours. */
export class ColourScale {
  /**
   * @param {string} name
   * @param {Triple[]} stops
   * @param {[number, number]} range
   */
  constructor(name, stops, range, isWheel = false) {
    this.name = name;
    this.range = range;
    this.isWheel = isWheel;
    this.colours = Uint32Array.from({ length: 256 }, (_, nth) => {
      const place = (nth / 255) * (stops.length - 1);
      const below = Math.min(Math.floor(place), stops.length - 2);
      const part = (/** @type {number} */ channel) => {
        const mixed = stops[below][channel] + (place - below) * (stops[below + 1][channel] - stops[below][channel]);
        return Math.round(255 * Math.min(Math.max(mixed, 0), 1)) << (8 * channel);
      };
      return part(0) | part(1) | part(2);
    });
  }

  /** @param {number} value */
  of(value) {
    const share = this.isWheel ? value - Math.floor(value) : (value - this.range[0]) / (this.range[1] - this.range[0]);
    return this.colours[Math.round(255 * Math.min(Math.max(share || 0, 0), 1))];
  }
}

/**
 * @typedef {object} Palette
 * @property {Uint32Array} dots
 * @property {ColourScale | null} scale
 * @property {boolean} isChosen Whether the user has picked the field, so that entities without it are grey.
 * @property {ColourScale | null} ground
 */

/**
 * @param {Frame} frame
 * @param {Model} model
 * @param {string} colour
 * @param {string} ground
 * @returns {Palette}
 */
export function paletteOf(frame, model, colour, ground) {
  const isChosen = colour !== '' && colour !== BY_KIND;
  const found = rangeOf(frame.count, (dot) => frame.shade(dot));
  const range = !isChosen && model.range[0] !== model.range[1] ? model.range : found;
  const isWheel = !isChosen && model.isHeading;
  const name = colour || model.colour;
  const isPart = (/** @type {string} */ field) => field.startsWith(`${name}.`) || field.startsWith(`${name}[`);
  const isLength = !isWheel && model.components.flatMap(({ fields }) => fields).filter(isPart).length > 1;
  const scale =
    found[0] <= found[1]
      ? new ColourScale(isLength ? `length of ${name}` : name, isWheel ? model.wheel : model.ramp, range, isWheel)
      : null;
  const setColours = frame.header.kinds.map(({ components }) => colourOfSet(components));
  const plain = (/** @type {number} */ dot) =>
    (frame.hasOwnColour(dot) ? null : setColours[frame.kind(dot)]) ?? frame.colour(dot);
  const dots = new Uint32Array(frame.count);
  for (let dot = 0; dot < frame.count; dot++) {
    if (scale && !Number.isNaN(frame.shade(dot))) {
      dots[dot] = scale.of(frame.shade(dot));
    } else {
      dots[dot] = isChosen ? LACKING_COLOUR : plain(dot);
    }
  }
  const cells = rangeOf(frame.cells.length, (cell) => frame.cells[cell]);
  return {
    dots,
    scale,
    isChosen,
    ground: frame.cells.length > 0 ? new ColourScale(ground, model.groundColours, cells) : null,
  };
}
