import { hasInput, isFilled, liveChildren } from '../core/state-queries.ts';
import type { Run } from '../core/state.ts';
import type { Agent } from './agent.ts';
import { retryUnreadable } from './attachments.ts';
import { afford } from './budget-check.ts';
import { compact } from './compaction.ts';
import { refresh } from './definitions.ts';
import { beginEnding, endRun } from './ending.ts';
import { readInbox } from './inbox.ts';
import { callModel } from './model-call.ts';
import { takeReply } from './replies.ts';
import { takeFailure } from './retries.ts';
import { isDue, rollOver, waitUntil } from './rollover.ts';
import { beginRun, wake } from './runs.ts';
import { closeStep } from './slots.ts';

/**
 * The one agent loop, for threads and sub-agents alike:
 *
 *     read inbox → budget activity → model activity → tools and spawns → wait until every slot is filled
 *
 * Where it stands is all in the state, so any wait may become a continue-as-new and go on from the top.
 * Tools, children, draws and signals are driven beside it, by `react`. A step that only reads gets the next budget
 * check with its results, and `afford` then asks again only if anything has changed.
 */
export async function runLoop(agent: Agent): Promise<void> {
  const { state } = agent;
  while (!state.done) {
    agent.react();
    if (isDue(agent)) await rollOver(agent);
    const { run } = state;
    if (!run) await awaitInput(agent);
    else if (run.ending) await endRun(agent, run, run.ending);
    else if (run.step) await finishStep(agent, run, run.step);
    else if (run.waiting) await awaitChildren(agent, run);
    else if (!isReady(agent, run)) await waitUntil(agent, () => !!run.ending || isReady(agent, run));
    else if (run.stale) await refreshDefinitions(agent, run);
    else await takeStep(agent, run);
  }
}

async function awaitInput(agent: Agent): Promise<void> {
  const { state } = agent;
  await waitUntil(agent, () => !!state.run || state.closing || hasInput(state));
  if (state.run) return;
  if (state.closing) state.done = true;
  else if (hasInput(state)) beginRun(agent);
}

/** Neither backing off from a provider's failure nor waiting for budget. */
function isReady(agent: Agent, run: Run): boolean {
  return Date.now() >= (run.retry?.at ?? 0) && !agent.state.ledger.own;
}

async function refreshDefinitions(agent: Agent, run: Run): Promise<void> {
  const failure = await refresh(agent);
  run.stale = false;
  retryUnreadable(agent);
  if (failure) beginEnding(agent, 'internal_error', { error: failure.error });
}

async function takeStep(agent: Agent, run: Run): Promise<void> {
  if (run.steps >= (agent.profile.maxSteps ?? Infinity)) return beginEnding(agent, 'step_limit');
  readInbox(agent, run);
  if (run.mustCompact) return compact(agent, run);

  const verdict = await afford(agent, agent.log, 'step');
  if (verdict.kind === 'compact') run.mustCompact = true;
  if (verdict.kind === 'hand_back') beginEnding(agent, 'budget');
  if (verdict.kind !== 'go') return;

  const outcome = await callModel(agent, agent.log, 'step', verdict);
  if (outcome.kind === 'reply') takeReply(agent, run, outcome, verdict.outputCap);
  else takeFailure(agent, run, outcome);
}

async function finishStep(agent: Agent, run: Run, step: NonNullable<Run['step']>): Promise<void> {
  await waitUntil(agent, () => !!run.ending || step.slots.every(isFilled));
  if (!run.ending) closeStep(agent, run);
}

async function awaitChildren(agent: Agent, run: Run): Promise<void> {
  const { state } = agent;
  await waitUntil(agent, () => !!run.ending || hasInput(state) || liveChildren(state).length === 0);
  if (!run.ending) wake(agent, run);
}
