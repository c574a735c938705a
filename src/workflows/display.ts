import { setCurrentDetails, upsertMemo, workflowInfo } from '@temporalio/workflow';
import { contextHash } from '../core/memo.ts';
import { isSettled, stateOf, unitOf } from '../core/state-queries.ts';
import type { Agent } from './agent.ts';
import { details } from './details.ts';

/** A root's memo lists it without a worker. */
function announce(agent: Agent): void {
  const { state } = agent;
  const settled = isSettled(state);
  if (settled && state.busy && state.role === 'thread') agent.emit({ type: 'settled' });
  state.busy = !settled;

  const said = workflowInfo().memo ?? {};
  const memo = {
    agent: state.agent,
    unit: unitOf(state),
    context: said.context ?? contextHash(state.context),
    state: stateOf(state),
  };
  const changed = Object.entries(memo).filter(([key, value]) => value !== said[key]);
  if (changed.length === 0) return;
  upsertMemo(Object.fromEntries(changed));
  agent.boundaries.noteCommand();
}

export function display(agent: Agent): void {
  if (agent.state.ledger.root) announce(agent);
  setCurrentDetails(details(agent));
}
