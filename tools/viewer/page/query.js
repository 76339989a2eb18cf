// The query box. A query is asked again as the run goes on, as often as its cost allows.

import { ask, Http, Refusal, run, whileReading } from './api.js';
import { byId, control, element, hint, render, table } from './dom.js';
import { Feed } from './feed.js';
import { asWritten, counted, duration, real, whole } from './format.js';
import { entityLink } from './inspector.js';
import { frameFeed, picture } from './world.js';
/** @import { Model } from './api.js' */
/** @import { Component, Field } from './inspector.js' */

/**
 * @typedef {{entity: string, components: Component[]} | null} Match
 * @typedef {object} Answer
 * @property {string} count
 * @property {boolean} isCountExact
 * @property {boolean} isCutOff
 * @property {number} seconds
 * @property {number} step
 * @property {string} plan
 * @property {string[]} sources
 * @property {Match[][]} rows
 * @property {number} entities
 * @property {number} marks
 */

const queryText = control('query-text', HTMLTextAreaElement);
let askedQuery = '';
/** The step of an answer that is too dear to ask for again while the run is going. @type {number | null} */
let settledAt = null;

/**
 * A column for each source, and then for each field of the components that the query names.
 * @param {Answer} answer
 */
function matchTable({ sources, rows }) {
  const names = sources.map((name) => name.replace(/^(?=\w)/, '$'));
  /** @type {Map<string, (Node | string)[]>} */
  const columns = new Map(
    names.map((name, nth) => [name, rows.map((row) => (row[nth] ? entityLink(row[nth].entity) : '–'))]),
  );
  const add = (/** @type {string} */ heading, /** @type {number} */ row, /** @type {Field} */ { text, entity }) => {
    const cells = columns.get(heading) ?? rows.map(() => '–');
    const shown = /^-?\d+\.\d{5,}(e.*)?$/.test(text) ? real(Number(text), 5) : text;
    cells[row] = entity ? entityLink(entity) : shown;
    columns.set(heading, cells);
  };
  rows.forEach((matches, row) =>
    matches.forEach((match, nth) => {
      for (const { name, fields } of match?.components ?? []) {
        const owner = sources.length > 1 ? `${name}(${names[nth]})` : name;
        fields.forEach((field) => add([owner, field.name].filter(Boolean).join('.'), row, field));
      }
    }),
  );
  return table(
    [...columns.keys()],
    rows.map((_, row) => [...columns.values()].map((cells) => cells[row])),
  );
}

/** @param {Answer} answer */
function answerNodes(answer) {
  const count = BigInt(answer.count);
  const matches = `${answer.isCountExact ? '' : 'At least '}${counted(count, 'match', 'matches')}`;
  const what = answer.isCountExact ? 'The count is exact, but listing the matches' : 'The search';
  const cutOff = `${what} was cut off, since it would run long. What it had found is marked: ${counted(answer.entities, 'entity', 'entities')}.`;
  return [
    element(
      'p',
      { role: 'status' },
      element('b', {}, matches),
      element('span.hint', {}, ` at step ${whole(answer.step)}, in ${duration(answer.seconds)}`),
    ),
    answer.isCutOff && element('p.warning', {}, cutOff),
    answer.rows.length > 0 && matchTable(answer),
    answer.rows.length < count && hint(`The first ${answer.rows.length} are listed.`),
    element('h2', {}, 'Plan'),
    element(
      'pre.plan',
      {},
      ...asWritten(answer.plan)
        .split('\n')
        .map((line) => element('div', {}, line)),
    ),
  ];
}

/**
 * @param {(Node | false)[]} nodes
 * @param {number} marks
 */
function showAnswer(nodes, marks) {
  render(byId('query-answer'), nodes);
  const isNew = picture.marks === 0 || marks === 0;
  picture.marks = marks;
  if (isNew || run.status.state !== 'running') {
    frameFeed.refresh();
  }
}

/** @param {string} message */
function showQueryError(message) {
  settledAt = run.status.step;
  const [cause, ...place] = message.trimEnd().split('\n');
  showAnswer(
    [element('p.error', { role: 'alert' }, cause), place.length > 0 && element('pre', {}, place.join('\n'))],
    0,
  );
}

async function loadAnswer() {
  const text = askedQuery;
  try {
    /** @type {Answer} */
    const answer = await ask('query', { text });
    if (text === askedQuery) {
      settledAt = answer.isCutOff ? answer.step : null;
      picture.marksName = answer.isCutOff ? `some matches at step ${whole(answer.step)}` : 'matches';
      queryFeed.interval = Math.max(500, 500 * 1000 * answer.seconds); // This stays within the run's budget for queries.
      showAnswer(answerNodes(answer), answer.marks);
    }
  } catch (error) {
    if (error instanceof Refusal && error.status === Http.busy) {
      render(byId('query-answer'), [hint('Waiting for the run to have time. Pause it for an answer at once.')]);
    } else if (error instanceof Refusal && error.status === Http.uriTooLong) {
      showQueryError('The query is too long to send.');
    }
    if (text === askedQuery) {
      throw error;
    }
  }
}

const isQueryDue = () => settledAt === null || (run.status.state === 'paused' && run.status.step !== settledAt);
export const queryFeed = new Feed(loadAnswer, showQueryError, 500, () => askedQuery !== '' && isQueryDue());

function submitQuery() {
  [askedQuery, settledAt] = [queryText.value.trim(), null];
  const syntax =
    'Terms are joined by commas: A($a) for a component, !A($a) for its absence, A($a).x < 2 for a field, and R($a, $b) for a link.';
  showAnswer([hint(askedQuery === '' ? syntax : whileReading('Searching…'))], 0);
  queryFeed.refresh();
}

/** @param {Model} model */
export function suggestQuery(model) {
  const field = model.components.flatMap(({ fields }) => fields).findLast((name) => name.includes('.'));
  queryText.placeholder = field ? `${field.replace('.', '($e).')} > 0` : (model.components[0]?.name ?? '');
  byId('query-tab').hidden = model.hasTiles;
}

export function startQueryBox() {
  byId('query-form').addEventListener('submit', (event) => {
    event.preventDefault();
    submitQuery();
  });
  queryText.addEventListener('keydown', (event) => {
    if (event.key === 'Enter' && !event.shiftKey && !event.isComposing) {
      event.preventDefault();
      submitQuery();
    } else if (event.key === 'Escape') {
      byId('stage').focus();
    }
  });
  byId('query-clear').addEventListener('click', () => {
    queryText.value = '';
    submitQuery();
  });
  submitQuery();
}
