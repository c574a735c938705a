import { isCancellation, sleep, workflowInfo } from '@temporalio/workflow';
import type { Salvage } from '../core/activity-types.ts';
import { shortId } from '../core/ids.ts';
import { bareResult } from '../core/results.ts';
import type { Settlement } from '../core/signals.ts';
import type { Child } from '../core/state.ts';
import { oneLine } from '../core/text.ts';
import { activity } from './activities.ts';
import type { Agent } from './agent.ts';
import { tellRoot } from './approvals.ts';
import { settle } from './children.ts';
import { orphan } from './ending.ts';
import { countMetric } from './metrics.ts';
import { send } from './outbox.ts';

/** Asks an agent, live or dead, what it has done. Null if it cannot say. */
export function salvage(id: string): Promise<Salvage | null> {
  const options = { startToCloseTimeout: '40 seconds', retry: { maximumAttempts: 3 } } as const;
  return activity('salvageAgent', { id }, { summary: `read the work of ${shortId(id)}`, ...options }).catch(
    () => null,
  );
}

function settlementOf(child: Child, found: Salvage | null): Settlement {
  const error = oneLine(child.cause ?? '', 500);
  if (found?.assignment !== child.assignment) {
    return {
      result: bareResult(child, 'terminated', error),
      lastRead: child.sent,
      events: child.events,
      hasChildren: false,
    };
  }
  // What an operator ended is not started again for the messages that it had not read.
  return found.ended ? found : { ...found, result: { ...found.result, error }, lastRead: child.sent };
}

async function settleDead(agent: Agent, child: Child): Promise<void> {
  const found = await salvage(child.id);
  if (child.phase !== 'dead') return;
  settle(agent, child, settlementOf(child, found));
  tellRoot(agent, { gone: child.id });
  for (const id of found?.liveChildren ?? []) send(agent, id, 'stop', {});
  countMetric('healed_children');
}

/** When a sub-agent starts to check on its parent. Most have reported by then, and never pay for it. */
export function watchStart({ state, start }: Agent): number | undefined {
  if (!state.parent) return undefined;
  return start.at + (workflowInfo().continuedFromExecutionRunId ? 0 : state.limits.watchInterval);
}

/** The activity fails while all live, and is retried by the server, which adds nothing to history. */
async function watch(agent: Agent, inherited: Child[], watchesParent: boolean): Promise<void> {
  const { parent, limits } = agent.state;
  const assignments = inherited.map((child) => child.assignment);
  try {
    const deaths = await activity(
      'watchAgents',
      { parent: watchesParent ? parent : undefined, children: inherited.map((child) => child.id) },
      {
        summary: 'liveness check: retrying is normal',
        startToCloseTimeout: '20 seconds',
        retry: { initialInterval: limits.watchInterval, backoffCoefficient: 1 },
      },
    );
    for (const { id, cause } of deaths) {
      const child = inherited.find((each, index) => each.id === id && each.assignment === assignments[index]);
      if (child?.phase === 'live') Object.assign(child, { phase: 'dead', cause });
      if (id === parent?.id) orphan(agent);
    }
  } catch (error) {
    if (!isCancellation(error)) await sleep(limits.watchInterval);
  }
}

export function heal(agent: Agent, now: number): void {
  const { state, jobs } = agent;
  const inherited: Child[] = [];
  for (const child of state.children) {
    if (child.phase === 'dead')
      agent.jobs.ensure(`salvage ${child.id}`, 'restartable', () => settleDead(agent, child));
    if (child.phase === 'live' && !jobs.has(`observe ${child.id}`)) inherited.push(child);
  }
  const watchesParent = now >= (watchStart(agent) ?? Infinity) && state.run?.ending?.reason !== 'cancelled';
  if (inherited.length > 0 || watchesParent)
    agent.jobs.ensure('watch', 'restartable', () => watch(agent, inherited, watchesParent));
  else jobs.cancel('watch');
}
