// The fused groups with their times, and the ranks and tiles with their loads.

import { ask, run } from './api.js';
import { byId, element, hint, render, table } from './dom.js';
import { Feed } from './feed.js';
import { asWritten, counted, duration, real, whole } from './format.js';
import { swatch } from './legend.js';
import { rankColour } from './overlay.js';
import { picture, redraw } from './world.js';

/**
 * @typedef {{name: string, runs: number, seconds: number}} System
 * @typedef {{systems: System[], obstacle: string, appliesCommands: boolean}} Group
 * @typedef {{tiles: number, entities: number, busySeconds: number, waitSeconds: number}} Rank
 * @typedef {{ranks: Rank[], tiles: import('./overlay.js').Tile[]}} Tiling
 * @typedef {{schedules: {name: string, groups: Group[]}[], commandSeconds: number, timedSteps: number, tiling: Tiling | null}} Times
 */

const MOST_TILES_LISTED = 64;

/** @param {number} share */
const bar = (share) => element('span.bar', {}, element('i', { style: `width:${100 * share || 0}%` }));

/** @param {Times} times */
function planNodes({ schedules, commandSeconds, timedSteps, tiling }) {
  const all = schedules.flatMap(({ groups }) => groups).flatMap(({ systems }) => systems);
  const longest = Math.max(commandSeconds, ...all.map(({ seconds }) => seconds));
  const row = (/** @type {System} */ { name, runs, seconds }) =>
    element(
      'div.system',
      {},
      element('span', {}, name),
      bar(seconds / longest),
      element('span', {}, runs > 0 ? duration(seconds / timedSteps) : '–'),
    );
  const groupNodes = (/** @type {Group} */ { systems, obstacle, appliesCommands }) => [
    obstacle !== '' && element('p.hint.obstacle', {}, `Not fused: ${asWritten(obstacle)}`),
    element('div.group', {}, ...systems.map(row)),
    appliesCommands && element('p.sync', {}, 'Commands are applied.'),
  ];
  const whose = tiling && tiling.ranks.length > 1 ? ' of rank 0' : '';
  const method =
    timedSteps > 0
      ? `Times are per step, added up over the threads${whose}, from ${counted(timedSteps, 'step')}.`
      : 'No step has been timed yet.';
  return [
    hint(
      schedules.length > 0
        ? `Systems in one box are fused into one pass. ${method}`
        : 'No schedule has run through the viewer yet.',
    ),
    ...schedules.flatMap(({ name, groups }, nth) => [
      schedules.length > 1 && element('h2', {}, `Schedule ${nth + 1}: ${name}`),
      ...groups.flatMap(groupNodes),
    ]),
    commandSeconds > 0 && element('div.sync', {}, row({ name: 'Applying commands', runs: 1, seconds: commandSeconds })),
  ];
}

/** @param {Tiling} tiling */
function tilingNodes({ ranks, tiles }) {
  const busiest = Math.max(...ranks.map(({ busySeconds }) => busySeconds));
  const rankRows = ranks.map(({ tiles: count, entities, busySeconds, waitSeconds }, rank) => [
    swatch(rankColour(rank), String(rank)),
    whole(count),
    whole(entities),
    bar(busySeconds / busiest),
    `${Math.round((100 * waitSeconds) / (busySeconds + waitSeconds)) || 0}%`,
  ]);
  const mean = tiles.reduce((sum, { seconds }) => sum + seconds, 0) / tiles.length;
  const heaviest = [...tiles].sort((a, b) => b.seconds - a.seconds).slice(0, MOST_TILES_LISTED);
  const tileRows = tiles
    .filter((tile) => heaviest.includes(tile))
    .map(({ name, rank, entities, seconds }) => [
      name,
      swatch(rankColour(rank), String(rank)),
      whole(entities),
      bar(seconds / heaviest[0].seconds),
      mean > 0 ? real(seconds / mean, 2) : '–',
    ]);
  return [
    element('h2', {}, counted(ranks.length, 'rank')),
    table(['rank', 'tiles', 'entities', 'work so far', 'waiting'], rankRows, 'table.numbers'),
    element(
      'h2',
      {},
      counted(
        ranks.reduce((sum, rank) => sum + rank.tiles, 0),
        'tile',
      ),
    ),
    tiles.length > tileRows.length && hint(`The ${tileRows.length} with the most work are listed.`),
    tiles.length > 0
      ? table(['tile', 'rank', 'entities', 'load', 'to mean'], tileRows, 'table.numbers')
      : hint('They are too many to list.'),
  ];
}

async function loadSchedule() {
  /** @type {Times} */
  const times = await ask('schedule');
  render(byId('schedule'), [...planNodes(times), ...(times.tiling ? tilingNodes(times.tiling) : [])]);
  showTiles(byId('schedule').hidden ? [] : (times.tiling?.tiles ?? []));
}

/** @param {Tiling['tiles']} tiles */
export function showTiles(tiles) {
  if (tiles.length + picture.tiles.length > 0) {
    picture.tiles = tiles;
    redraw();
  }
}

export const scheduleFeed = new Feed(
  loadSchedule,
  (message) => render(byId('schedule'), [element('p.error', {}, message)]),
  1000,
  () => !byId('schedule').hidden || run.status.state === 'ended',
);
