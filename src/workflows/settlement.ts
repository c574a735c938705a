import { workflowInfo } from '@temporalio/workflow';
import type { Salvage } from '../core/activity-types.ts';
import { workSoFar } from '../core/prompts/recorded-work.ts';
import { resultOf } from '../core/results.ts';
import type { Settlement } from '../core/signals.ts';
import { liveChildren, unitOf } from '../core/state-queries.ts';
import { addUsage, unknownUsage } from '../core/usage.ts';
import type { Agent } from './agent.ts';

/** What the parent is told. All that is held by a call in flight or by live children counts as spent. */
export function settlement({ id, state, ledger }: Agent): Settlement {
  const result =
    (state.done && state.results.at(-1)?.result) || resultOf(id, state, { reason: 'terminated' });
  const usage = addUsage(result.usage, unknownUsage(ledger.committed - ledger.reported, unitOf(state)));
  return {
    result: { ...result, usage },
    spent: ledger.committed,
    lastRead: state.lastRead,
    runId: workflowInfo().runId,
    events: state.counters.events,
    hasChildren: state.children.length > 0,
  };
}

export function salvage(agent: Agent): Salvage {
  const { state } = agent;
  const live = liveChildren(state).map((child) => child.id);
  return {
    ...settlement(agent),
    assignment: state.assignment,
    ended: state.done,
    progress: workSoFar(state),
    liveChildren: live,
  };
}
