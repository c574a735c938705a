import { shortId } from './ids.ts';
import type { Usage } from './result.ts';
import type { AgentState, Child, Slot } from './state.ts';
import type { ThreadState } from './status.ts';
import { addUsage, usageSince, type Unit } from './usage.ts';

export function unitOf(state: AgentState): Unit {
  return state.pool?.unit ?? 'tokens';
}

export function liveChildren(state: AgentState): Child[] {
  return state.children.filter((child) => child.phase !== 'finished');
}

/** By its id, or by the last part of that. */
export function findChild(state: AgentState, id: string): Child | undefined {
  return state.children.findLast((child) => child.id === id || shortId(child.id) === id);
}

export function openSlots(state: AgentState): Slot[] {
  return state.run?.step?.slots ?? [];
}

export function isFilled({ state }: Slot): boolean {
  return state.kind === 'text' || state.kind === 'report' || state.kind === 'page';
}

export function awaitsApproval(state: AgentState): boolean {
  return openSlots(state).some((slot) => slot.state.kind === 'approval');
}

function hasUnreadResult(state: AgentState): boolean {
  return !state.held && state.edges.some((edge) => !edge.parked);
}

export function hasInput(state: AgentState): boolean {
  return state.inbox.length > 0 || hasUnreadResult(state);
}

/** False while the agent can do nothing but wait for its children or for budget. */
export function isWorking(state: AgentState): boolean {
  const { run } = state;
  if (state.batch) return false;
  if (!run) return hasInput(state);
  if (run.ending) return true;
  if (run.waiting) return hasInput(state) || liveChildren(state).length === 0;
  if (!run.step) return !state.ledger.own;
  const open = run.step.slots.filter((slot) => !isFilled(slot));
  return open.length === 0 || open.some((slot) => slot.state.kind !== 'child');
}

export function stateOf(state: AgentState): ThreadState {
  if (state.done) return 'closed';
  if (state.approvals.length > 0 || awaitsApproval(state)) return 'awaiting_approval';
  if (isWorking(state)) return 'running';
  if (state.run || liveChildren(state).length > 0) return 'waiting';
  return state.held === 'stopped' ? 'stopped' : 'idle';
}

export function isSettled(state: AgentState): boolean {
  return !state.run && !hasInput(state) && liveChildren(state).length === 0;
}

/** With what live children have reported so far. */
export function treeUsage(state: AgentState): Usage {
  return addUsage(state.usage, ...state.children.map((child) => child.liveUsage));
}

/** What a result reports: for a thread, since the last human message. */
export function resultUsage(state: AgentState): Usage {
  const live = state.children.some((child) => child.liveUsage.estimated);
  return { ...usageSince(treeUsage(state), state.usageBase), estimated: state.estimated || live };
}
