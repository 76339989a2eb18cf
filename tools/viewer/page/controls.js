// The header: the state of the run, and its buttons.

import { ask, Http, Refusal, run } from './api.js';
import { byId, control, showText } from './dom.js';
import { whole } from './format.js';

/** @type {Record<string, string | undefined>} */
const STATE_NAMES = { lost: 'no connection', pausing: 'in a step' };
const toggleButton = control('toggle', HTMLButtonElement);
const stepButton = control('one-step', HTMLButtonElement);
const saveButton = control('save', HTMLButtonElement);
const paceChoice = control('pace', HTMLSelectElement);
let isSaving = false;
let noticeTimer = 0;

/**
 * @param {string} text
 * @param {boolean} isError
 */
export function showNotice(text, isError = false) {
  clearTimeout(noticeTimer);
  showText('notice', text);
  byId('notice').classList.toggle('error', isError);
}

export function showStatus() {
  const {
    model,
    status: { state, step },
  } = run;
  const isLive = ['running', 'pausing', 'paused'].includes(state);
  showText('state', STATE_NAMES[state] ?? state);
  byId('state').className = state;
  const last = model?.lastStep ?? Infinity;
  showText('step', model ? `step ${whole(step)}${last <= Number.MAX_SAFE_INTEGER ? ` of ${whole(last)}` : ''}` : '');
  showText('toggle', state === 'running' ? 'Pause' : 'Run');
  toggleButton.disabled = stepButton.disabled = paceChoice.disabled = !isLive;
  if (document.activeElement !== paceChoice) {
    paceChoice.value = String(run.status.stepSeconds);
  }
  saveButton.disabled = !isLive || !model?.savePath;
  saveButton.title = model?.savePath ? `Save a snapshot to ${model.savePath}` : 'The run was started without --save';
  if (model) {
    showText('name', model.name);
    showText('summary', model.summary);
    document.title = `${model.name} · ${state} · Shoal`;
  }
}

async function saveSnapshot() {
  showNotice('Saving…');
  try {
    const { path, step } = await ask('save', {}, 'POST');
    showNotice(`Saved step ${whole(step)} to ${path}`);
    noticeTimer = setTimeout(() => showNotice(''), 8000);
  } catch (error) {
    if (error instanceof Refusal && error.status === Http.busy) {
      await saveSnapshot();
    } else {
      showNotice(`Not saved: ${error instanceof Error ? error.message : error}`, true);
    }
  }
}

export function startControls() {
  // If an order fails, the status says why.
  const order = (/** @type {string} */ name, parameters = {}) => ask(name, parameters, 'POST').catch(() => undefined);
  toggleButton.addEventListener('click', () => order(run.status.state === 'running' ? 'pause' : 'run'));
  stepButton.addEventListener('click', () => order('step'));
  paceChoice.addEventListener('change', () => order('pace', { seconds: paceChoice.value }));
  // After a click with a pointer, Space should pause and run, and not press that button again.
  for (const button of [stepButton, saveButton]) {
    button.addEventListener('click', ({ detail }) => detail > 0 && button.blur());
  }
  saveButton.addEventListener('click', async () => {
    if (!isSaving) {
      isSaving = true;
      await saveSnapshot();
      isSaving = false;
    }
  });
}
