import { sleep } from '@temporalio/workflow';
import { openSlots } from '../core/state-queries.ts';
import type { Agent } from './agent.ts';
import { expireApprovals } from './approvals.ts';
import { admitTask } from './batch.ts';
import { startChildren } from './child-start.ts';
import { display } from './display.ts';
import { beginEnding } from './ending.ts';
import { balanceLedgers, sharePoolUse } from './escrow.ts';
import { heal, watchStart } from './healing.ts';
import { deliverHooks } from './hooks.ts';
import { deliverSignals } from './outbox.ts';
import { isDue } from './rollover.ts';
import { launchTools } from './tools.ts';

/** Starts whatever the state now calls for. It runs after every change, and is harmless when nothing changed. */
export function react(agent: Agent): void {
  const now = Date.now();
  agent.boundaries.keep();
  agent.jobs.deferred = false;
  if (!agent.state.done) {
    if (now >= timeLimitAt(agent)) beginEnding(agent, 'time_limit');
    expireApprovals(agent, now);
    launchTools(agent, now);
    do balanceLedgers(agent, now);
    while (admitTask(agent));
    // A busy batch would otherwise never be quiet enough to continue as new.
    if (!isDue(agent)) startChildren(agent, now);
    sharePoolUse(agent);
    heal(agent, now);
    deliverHooks(agent);
  }
  deliverSignals(agent);
  setAlarm(agent, now);
  display(agent);
}

function timeLimitAt({ state: { run, profile } }: Agent): number {
  return run && !run.ending && !run.stale ? run.startedAt + (profile?.timeLimit ?? Infinity) : Infinity;
}

function nextDeadline(agent: Agent, now: number): number {
  const { state } = agent;
  const deadlines = [
    agent.jobs.deferred ? now + 1 : undefined,
    timeLimitAt(agent),
    state.run?.retry?.at,
    state.run?.ending?.deadline,
    agent.ledger.nextDeadline(now, state.limits.drawTimeout),
    watchStart(agent),
    ...state.children.map((child) => child.notBefore),
    ...openSlots(state).map((slot) => ('deadline' in slot.state ? slot.state.deadline : undefined)),
  ];
  return deadlines.reduce<number>(
    (first, at = Infinity) => (at > now ? Math.min(first, at) : first),
    Infinity,
  );
}

/** A timer that fires too early costs no more than one that is cancelled, so one is only ever set earlier. */
function setAlarm(agent: Agent, now: number): void {
  const { state, jobs } = agent;
  const at = state.done && !jobs.deferred ? Infinity : nextDeadline(agent, now);
  const alarms = jobs.keys.filter((key) => key.startsWith('alarm '));
  if (at === Infinity) {
    if (!state.run) for (const key of alarms) jobs.cancel(key);
  } else if (!alarms.some((key) => Number(key.slice('alarm '.length)) <= at)) {
    jobs.ensure(`alarm ${at}`, 'restartable', () =>
      sleep(at - now, { summary: 'until the next deadline or retry' }),
    );
  }
}
