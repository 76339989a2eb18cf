// Ties the parts together: the tabs, the keys that work anywhere, and the watch on the run's status.

import { ask, Http, Refusal, run, sleep } from './api.js';
import { showNotice, showStatus, startControls } from './controls.js';
import { byId, showText } from './dom.js';
import { Feed, feeds } from './feed.js';
import { whole } from './format.js';
import { inspectorFeed, showResources, startInspector } from './inspector.js';
import { statisticsFeed } from './plots.js';
import { startQueryBox, suggestQuery } from './query.js';
import { scheduleFeed, showTiles } from './schedule.js';
import { frameFeed, offerChoices, startWorld } from './world.js';

const TABS = ['inspect', 'query', 'schedule'];

/** @param {string} chosen */
function openTab(chosen) {
  for (const name of TABS) {
    byId(name).hidden = name !== chosen;
    byId(`${name}-tab`).setAttribute('aria-selected', String(name === chosen));
    byId(`${name}-tab`).tabIndex = name === chosen ? 0 : -1;
  }
  showTiles([]);
  inspectorFeed.refresh();
  scheduleFeed.refresh();
}

function startTabs() {
  for (const name of TABS) {
    byId(`${name}-tab`).addEventListener('click', () => openTab(name));
    byId(`${name}-tab`).addEventListener('keydown', ({ key }) => {
      const shown = TABS.filter((each) => !byId(`${each}-tab`).hidden);
      const step = { ArrowLeft: shown.length - 1, ArrowRight: 1 }[key];
      if (step) {
        const next = shown[(shown.indexOf(name) + step) % shown.length];
        openTab(next);
        byId(`${next}-tab`).focus();
      }
    });
  }
  openTab(TABS[0]);
}

/** @param {KeyboardEvent} event */
function takeShortcut(event) {
  const isOn = (/** @type {string} */ selector) => event.target instanceof Element && event.target.matches(selector);
  if (event.ctrlKey || event.metaKey || event.altKey || isOn('textarea, select, input:not([type])')) {
    return;
  }
  if (event.key === ' ' && !isOn('button, input')) {
    byId('toggle').click();
  } else if (event.key === '.') {
    byId('one-step').click();
  } else if (event.key === '/' && !byId('query-tab').hidden) {
    openTab('query');
    byId('query-text').focus();
  } else {
    return;
  }
  event.preventDefault();
}

async function loadModel() {
  const isFirst = run.model === null;
  /** @type {import('./api.js').Model} */
  const model = await ask('model', { first: Number(isFirst) });
  run.model = model;
  offerChoices(model);
  suggestQuery(model);
  showResources();
  showStatus();
  if (isFirst) {
    frameFeed.refresh();
    modelFeed.refresh();
  }
}

/** Fetches the last state, while the run waits a moment for that. */
async function takeLeave() {
  const { state, step, message } = run.status;
  const hasFailed = state === 'failed';
  const cause = message === '' ? '.' : `: ${message}.`;
  const drawn = byId('stage').dataset.step;
  const staleness =
    hasFailed && drawn && Number(drawn) !== step ? ` The picture is of step ${whole(Number(drawn))}.` : '';
  showNotice(`The run has ${hasFailed ? 'failed' : 'ended'} after step ${whole(step)}${cause}${staleness}`, hasFailed);
  await Promise.all((hasFailed ? [statisticsFeed] : feeds).map((feed) => feed.refresh()));
  await ask('leave', {}, 'POST').catch(() => undefined);
}

async function watchStatus() {
  while (run.status.state !== 'ended' && run.status.state !== 'failed') {
    const before = run.status;
    try {
      // The run answers at once if it has news. A page that is hidden needs no count of the steps.
      run.status = await ask('status', {
        seen: before.version,
        wait: document.hidden || before.state === 'paused' ? 5 : 0.25,
      });
      if (before.state === 'lost') {
        showNotice('');
      }
    } catch (error) {
      run.status = { ...before, version: 0, state: 'lost' };
      const isLocked = error instanceof Refusal && error.status === Http.unauthorized;
      showNotice(
        isLocked
          ? 'This address lacks the run’s secret. Open the whole address that the run printed.'
          : 'The run has ended, or the connection to it is lost.',
        true,
      );
    }
    showStatus();
    if (run.status.state === 'lost') {
      await sleep(2000);
    } else if (run.status.version !== before.version && ['running', 'paused'].includes(run.status.state)) {
      feeds.forEach((feed) => feed.refresh());
    }
  }
  await takeLeave();
}

const modelFeed = new Feed(loadModel, (message) => showText('world-error', message), 3000);
startControls();
startWorld();
startTabs();
startInspector(() => openTab('inspect'));
startQueryBox();
document.addEventListener('keydown', takeShortcut);
document.addEventListener('visibilitychange', () => feeds.forEach((feed) => feed.refresh()));
window.addEventListener('hashchange', () => location.reload());
watchStatus();
