import { Http, Refusal, run } from './api.js';

/** @type {Feed[]} */
export const feeds = [];

/** Keeps one part of the page current, with one request at a time, so a slow link gets fewer updates and no backlog. */
export class Feed {
  #isStale = true;
  #timer = 0;
  /** @type {Promise<void> | null} */
  #loading = null;

  /**
   * @param {() => Promise<void>} load
   * @param {(message: string) => void} showError
   * @param {number} interval Milliseconds between loads, while the run is going.
   * @param {() => boolean} isWanted
   */
  constructor(load, showError, interval, isWanted = () => true) {
    this.load = load;
    this.showError = showError;
    this.interval = interval;
    this.isWanted = isWanted;
    feeds.push(this);
  }

  /** Loads it again as soon as it can. The promise is kept once that is done. */
  refresh() {
    clearTimeout(this.#timer);
    this.#isStale = true;
    this.#loading ??= this.#catchUp().finally(() => {
      this.#loading = null;
      if (run.status.state === 'running' && Number.isFinite(this.interval)) {
        this.#timer = setTimeout(() => this.refresh(), this.interval);
      }
    });
    return this.#loading;
  }

  async #catchUp() {
    await Promise.resolve(); // Changes that come together need one request.
    const isSeen = () => !document.hidden || run.status.state === 'ended';
    while (this.#isStale && isSeen() && this.isWanted()) {
      this.#isStale = false;
      try {
        await this.load();
      } catch (error) {
        // Whatever else has gone wrong with a request, the status shows.
        if (error instanceof Refusal && error.status === Http.busy) {
          this.#isStale = true;
        } else if (error instanceof Refusal && error.status === Http.badRequest) {
          this.showError(error.message);
        } else if (!(error instanceof Refusal) && run.status.state === 'running') {
          console.warn(error);
        }
      }
    }
  }
}
