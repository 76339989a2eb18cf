// One entity or resource, kept current.

import { ask, run, whileReading } from './api.js';
import { byId, control, element, hint, render, showText } from './dom.js';
import { Feed } from './feed.js';
import { asWritten, whole } from './format.js';
import { followChoice, frameFeed, picture, redraw } from './world.js';

/**
 * @typedef {{name: string, text: string, entity?: string}} Field
 * @typedef {{name: string, fields: Field[]}} Component
 * @typedef {{relation: string, incoming: boolean, count: number, others: {entity: string, fields: Field[]}[]}} Links
 * @typedef {{entity: string, components: Component[], links: Links[]}} Described
 * @typedef {{id: string} | {resource: string}} Subject
 */

/** @type {Subject | null} */
let inspected = null;
/** @type {{found: Described, step: number} | null} */
let lastSeen = null;

/** A click on it anywhere in the page inspects that entity. @param {string} id */
export const entityLink = (id) => element('button.link', { type: 'button', 'data-entity': id }, `#${id}`);

/** @param {Field[]} fields */
const inOneLine = (fields) => fields.map(({ name, text }) => `${name} ${text}`.trim()).join(', ');

/** @param {Component} component */
function componentBlock({ name, fields }) {
  const rows = fields.flatMap((field) => [
    element('dt', {}, field.name || 'value'),
    element('dd', {}, field.entity ? entityLink(field.entity) : field.text),
  ]);
  return element('div.block', {}, element('h3', {}, asWritten(name)), element('dl', {}, ...rows));
}

/** @param {Links} links */
function linksBlock({ relation, incoming, count, others }) {
  const items = others.map(({ entity, fields }) =>
    element('span', {}, entityLink(entity), element('span.hint', {}, ` ${inOneLine(fields)}`)),
  );
  const heading = element(
    'h3',
    {},
    relation,
    element('span.hint', {}, `${incoming ? '← from' : '→ to'} ${whole(count)}`),
  );
  const rest = count > others.length && element('span.hint', {}, `and ${whole(count - others.length)} more`);
  return element('div.block', {}, heading, element('div.links', {}, ...items, rest));
}

async function loadInspected() {
  const subject = inspected;
  /** @type {{found: Described | null, step: number}} */
  const { found, step } = await ask('entity', { ...subject });
  if (subject !== inspected) {
    return;
  }
  lastSeen = found ? { found, step } : lastSeen;
  const absence = lastSeen
    ? `It is gone. This is how it was at step ${whole(lastSeen.step)}.`
    : `None with this id is alive at step ${whole(step)}.`;
  render(byId('inspected'), [
    !found && element('p.warning', {}, absence),
    ...(lastSeen?.found.components.map(componentBlock) ?? []),
    ...(lastSeen?.found.links.map(linksBlock) ?? []),
  ]);
}

export const inspectorFeed = new Feed(
  loadInspected,
  (message) => render(byId('inspected'), [element('p.error', {}, message)]),
  300,
  () => inspected !== null && !byId('inspect').hidden,
);

export function showResources() {
  const chosen = inspected && 'resource' in inspected ? inspected.resource : '';
  const buttons = (run.model?.resources ?? []).map(({ name, type }) =>
    element('button', { 'data-resource': type, 'aria-pressed': String(type === chosen) }, asWritten(name)),
  );
  render(byId('resources'), buttons.length > 0 || !run.model ? buttons : [hint('There are none.')]);
}

/**
 * @param {Subject | null} subject
 * @param {string} title
 */
function inspect(subject, title = '') {
  [inspected, lastSeen] = [subject, null];
  picture.chosen = subject && 'id' in subject ? subject.id : '';
  followChoice.checked &&= picture.chosen !== '';
  byId('follow-choice').hidden = picture.chosen === '';
  byId('inspected-bar').hidden = subject === null;
  showText('inspected-name', title);
  render(byId('inspected'), [
    hint(subject ? whileReading('Reading…') : 'Click an entity in the picture to see its components and links.'),
  ]);
  showResources();
  redraw();
  inspectorFeed.refresh();
  frameFeed.refresh();
}

/** @param {() => void} openTab */
export function startInspector(openTab) {
  picture.onPick = (id) => {
    openTab();
    inspect({ id }, `#${id}`);
  };
  document.addEventListener('click', ({ target }) => {
    const { entity, resource } = target instanceof HTMLElement ? target.dataset : /** @type {DOMStringMap} */ ({});
    if (entity) {
      picture.onPick(entity);
      followChoice.focus({ preventScroll: true }); // The link has gone, and the keyboard needs a place to go on from.
    } else if (resource && target instanceof HTMLElement) {
      inspect({ resource }, target.textContent ?? '');
    }
  });
  byId('find').addEventListener('submit', (event) => {
    event.preventDefault();
    picture.onPick(String(BigInt(control('find-id', HTMLInputElement).value.replace('#', ''))));
  });
  byId('forget').addEventListener('click', () => {
    inspect(null);
    byId('find-id').focus({ preventScroll: true });
  });
  inspect(null);
}
