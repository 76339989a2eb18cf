// Requests to the run, and what the page knows of it.

/**
 * @typedef {[number, number, number]} Triple
 * @typedef {{low: Triple, high: Triple}} Box
 * @typedef {'connecting' | 'running' | 'pausing' | 'paused' | 'ended' | 'failed' | 'lost'} State
 * @typedef {{version: number, state: State, step: number, stepSeconds: number, message: string}} Status
 * @typedef {object} Model
 * @property {string} name
 * @property {string} summary
 * @property {number} dimensions
 * @property {Triple} box The sides of a periodic box, or 0.
 * @property {string} colour What the model's view colours by.
 * @property {boolean} isHeading
 * @property {[number, number]} range
 * @property {boolean} hasSizes
 * @property {Triple[]} ramp
 * @property {Triple[]} wheel
 * @property {string} ground
 * @property {Triple[]} groundColours
 * @property {{name: string, fields: string[]}[]} components
 * @property {(Box & {name: string, dimensions: number})[]} grids
 * @property {{name: string, type: string}[]} resources
 * @property {boolean} hasTiles
 * @property {string | null} savePath
 * @property {number | null} lastStep
 * @typedef {Record<string, string | number>} Parameters
 */

export const run = {
  /** @type {Status} */
  status: { version: 0, state: 'connecting', step: 0, stepSeconds: 0, message: '' },
  /** @type {Model | null} */
  model: null,
};

/** What to show in place of an answer that has been asked for. @param {string} text */
export const whileReading = (text) =>
  ['ended', 'failed', 'lost'].includes(run.status.state) ? 'The run is over, so there is nothing left to read.' : text;

export const Http = { badRequest: 400, unauthorized: 401, uriTooLong: 414, busy: 503 };

export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/**
 * @param {string} name
 * @param {Parameters} parameters
 */
export async function request(name, parameters = {}, method = 'GET') {
  const search = new URLSearchParams(Object.entries(parameters).map(([key, value]) => [key, String(value)]));
  const secret = encodeURIComponent(location.hash.slice(1));
  const reply = await fetch(`api/${name}?${search}`, { method, headers: { Authorization: `Bearer ${secret}` } });
  if (!reply.ok) {
    const { error } = await reply.json().catch(() => ({ error: reply.statusText }));
    throw new Refusal(reply.status, error);
  }
  return reply;
}

/**
 * @param {string} name
 * @param {Parameters} parameters
 */
export const ask = async (name, parameters = {}, method = 'GET') => (await request(name, parameters, method)).json();

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
