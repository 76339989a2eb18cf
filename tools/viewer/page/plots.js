// A plot for each statistic, since they share no unit. One that has not changed is only a line of text.

import Dygraph from 'dygraphs';
import { ask } from './api.js';
import { byId, element, showText } from './dom.js';
import { Feed } from './feed.js';
import { real, tick, whole, within } from './format.js';
import { rangeOf } from './frame.js';

/** @typedef {(number | null)[]} Row A step, and then its statistics. */

/** @type {Row[]} */
const statisticsRows = [];
let statisticsEpoch = 0;
/** @type {Plot[]} */
const plots = [];
/** The step that the pointer is at. @type {number | null} */
let pointedStep = null;

/** @param {number | null} step */
function pointAt(step) {
  pointedStep = step;
  const row = statisticsRows.find((each) => each[0] === step) ?? statisticsRows.at(-1);
  plots.forEach((plot) => (plot.value.textContent = real(row?.[plot.column] ?? null, 5)));
  showText('plot-step', row ? `at step ${whole(row[0] ?? 0)}` : '');
}

class Plot {
  /** @type {Dygraph | null} */
  #graph = null;
  #labelWidth = 50;
  #chart = element('div.chart', { 'aria-hidden': 'true' });
  value = element('b', {});

  /**
   * @param {string} name
   * @param {number} column
   */
  constructor(name, column) {
    this.column = column;
    this.figure = element('figure', {}, element('figcaption', {}, element('span', {}, name), this.value), this.#chart);
    byId('plots').append(this.figure);
    new ResizeObserver(() => this.#graph?.resize()).observe(this.figure);
  }

  update() {
    const points = statisticsRows.map((row) => [row[0], row[this.column]]);
    const [low, high] = rangeOf(points.length, (nth) => points[nth][1] ?? NaN);
    this.figure.classList.toggle('flat', !(low < high));
    if (!(low < high)) {
      return;
    }
    const steps = (points[points.length - 1][0] ?? 0) - (points[0][0] ?? 0);
    const ends = [low, high].map((v) => ({ v, label: within(v, [low, high]) }));
    const labelWidth = Math.max(this.#labelWidth, ...ends.map(({ label }) => 4 + 6.5 * label.length));
    if (labelWidth !== this.#labelWidth) {
      this.#graph?.destroy(); // It would leave its old line beside the wider labels.
      [this.#graph, this.#labelWidth] = [null, labelWidth];
    }
    // The library writes its labels as HTML, so it gets numbers and no name.
    /** @type {import('dygraphs').dygraphs.Options} */
    const options = {
      valueRange: [low, high],
      drawPoints: points.length < Math.min(40, steps), // These show how little the line rests on.
      pointSize: 2,
      axes: {
        x: {
          drawGrid: false,
          pixelsPerLabel: 48,
          axisLabelFormatter: (step) => (Number.isInteger(step) ? tick(Number(step), steps / 5) : ''),
        },
        y: {
          axisLabelWidth: labelWidth,
          ticker: () => ends,
        },
      },
    };
    const file = /** @type {number[][]} */ (points);
    if (this.#graph) {
      this.#graph.updateOptions({ ...options, file });
      return;
    }
    this.#graph = new Dygraph(this.#chart, file, {
      ...options,
      labels: ['step', 'value'],
      showLabelsOnHighlight: false,
      interactionModel: {},
      color: '#5aa9ff',
      strokeWidth: 1.5,
      gridLineColor: '#273049',
      axisLineColor: 'transparent',
      axisLabelFontSize: 10,
      yRangePad: 7,
      rightGap: 4,
      highlightCallback: (_, step) => pointAt(step),
      unhighlightCallback: () => pointAt(null),
    });
  }
}

async function loadStatistics() {
  /** @type {{names: string[], epoch: number, first: number, rows: Row[], problem: string}} */
  const news = await ask('statistics', { epoch: statisticsEpoch, known: statisticsRows.length });
  showText('plot-error', news.problem);
  if (news.rows.length === 1 && news.first > 0 && news.rows[0][0] === statisticsRows.at(-1)?.[0]) {
    return;
  }
  statisticsEpoch = news.epoch;
  statisticsRows.splice(news.first, Infinity, ...news.rows);
  news.names.slice(plots.length).forEach((name) => plots.push(new Plot(name, plots.length + 1)));
  plots.forEach((plot) => plot.update());
  pointAt(pointedStep);
}

export const statisticsFeed = new Feed(loadStatistics, (message) => showText('plot-error', message), 500);
