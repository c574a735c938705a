import { noRecord, type Run } from '../core/state.ts';
import type { Agent } from './agent.ts';
import { beginEnding } from './ending.ts';
import { countMetric } from './metrics.ts';

/** Opens a run for what waits: letters, results, or a stop. */
export function openRun(agent: Agent): Run {
  const { state } = agent;
  const provenance = state.role === 'child' ? 'parent' : state.inbox.length > 0 ? 'human' : 'system';
  state.run = {
    number: ++state.runs,
    provenance,
    startedAt: Date.now(),
    steps: 0,
    stale: provenance !== 'system',
    letters: state.inbox.length,
    woken: false,
    delegated: false,
    overflows: 0,
    corrections: 0,
    draft: '',
  };
  state.told = { ...state.told, steps: 0, time: 0 };
  if (provenance !== 'system') state.recorded = noRecord();
  agent.emit({ type: 'run_started', run: state.runs, provenance });
  return state.run;
}

export function beginRun(agent: Agent): void {
  wake(agent, openRun(agent));
}

/** Gives the model a new turn. If only results call for it, it is a wake, and counts against the cap. */
export function wake(agent: Agent, run: Run): void {
  const { state } = agent;
  Object.assign(run, { waiting: false, delegated: false, woken: state.inbox.length === 0, draft: '' });
  if (!run.woken) return;
  const { maxWakes } = state.limits;
  if (state.wakes < maxWakes) return countMetric('wakes');
  beginEnding(agent, 'wake_limit', {
    error: `${maxWakes} wakes in a row each started more work (maxWakes).`,
  });
}
