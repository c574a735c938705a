import type { Fatal } from '../core/activity-types.ts';
import { EMPTY_REF } from '../core/context-log.ts';
import { hash } from '../core/hash.ts';
import { withoutReasoning, type Entry } from '../core/messages.ts';
import { localActivity } from './activities.ts';
import type { Agent } from './agent.ts';

/** Replaces the context with one that the provider has not seen. */
export function restartContext(agent: Agent, entries: Entry[]): void {
  agent.replaceContext(entries);
  agent.state.count = { ref: EMPTY_REF, tokens: 0, bytes: 0, cached: false };
}

/** Reads the agent's definition from the worker into history. Gives the failure, if that cannot be done. */
export async function refresh(agent: Agent): Promise<{ error: string; fatal: Fatal } | undefined> {
  const { state } = agent;
  const { ledger, slots, pool } = state;
  const resolved = await localActivity(
    agent,
    'resolveAgent',
    {
      ...agent.caller,
      ...(state.batch && { agent: [...new Set(state.batch.queue.map((task) => task.agent))] }),
      depth: state.depth,
      budget: state.budget,
      pool: pool && ledger.root && pool.per === 'thread' ? { ...pool, amount: ledger.granted } : pool,
      ceiling: ledger.ceiling,
      knownHead: state.head && hash(JSON.stringify(state.head)),
    },
    { summary: `${state.agent}: read the definition` },
  );

  const settings = 'error' in resolved ? resolved : resolved.profile;
  state.limits = settings.limits;
  state.pool ??= settings.pool;
  if (ledger.root) slots.granted = settings.limits.maxDescendants;
  if (ledger.root && !pool) ledger.granted = settings.pool.amount;
  if ('error' in resolved) return resolved;

  const { profile, head } = resolved;
  const otherModel = state.profile !== undefined && state.profile.model.join() !== profile.model.join();
  state.profile = profile;
  state.workspaceId ??= profile.workspaceId;
  if (head || otherModel) {
    state.head = head ?? state.head;
    restartContext(
      agent,
      state.entries.map((entry) => ({ ...entry, message: withoutReasoning(entry.message) })),
    );
  }
  return undefined;
}
