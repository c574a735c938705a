import { poolOf, readingReserve } from '../core/budget-policy.ts';
import type { Move } from '../core/ledger.ts';
import { ownLimit, reminderAt } from '../core/pacing.ts';
import * as say from '../core/prompts/tool-results.ts';
import type { Signal } from '../core/signals.ts';
import { awaitsApproval, findChild, isWorking, resultUsage, unitOf } from '../core/state-queries.ts';
import type { Child } from '../core/state.ts';
import type { Budget } from '../core/status.ts';
import { formatAmount } from '../core/usage.ts';
import type { Agent } from './agent.ts';
import { ceilingLeft } from './child-start.ts';
import { decline, edgeName, isStarted } from './children.ts';
import { send, sendToParent } from './outbox.ts';
import { reject } from './rejections.ts';
import { fill, slotFor, textResult } from './slots.ts';

type Kind = Signal<'draw'>['ledger'];

/** A spawn gets its slot first, and then its grant. */
function takeOpening(agent: Agent, ledger: Kind, child: Child, granted: number): void {
  if (ledger === 'slots') {
    child.phase = 'needs_grant';
    const surcharge = agent.state.batch ? 0 : readingReserve(agent.profile.tariff);
    return agent.ledger.open(
      child.id,
      { ...child.terms, ceiling: ceilingLeft(child), surcharge },
      Date.now(),
    );
  }
  Object.assign(child, { phase: 'ready', granted });
  const slot = child.mode === 'background' ? slotFor(agent, child) : undefined;
  if (slot) fill(agent, slot, textResult(say.receipt(child.id)));
}

function takeMove(agent: Agent, ledger: Kind, move: Move): void {
  const { state } = agent;
  if (move.kind === 'answered') return;
  if (move.kind === 'draw')
    return sendToParent(agent, 'draw', { ledger, draw: move.draw, usage: resultUsage(state) });
  const child = findChild(state, move.child);
  if (!child) return;
  switch (move.kind) {
    case 'grant':
      return send(agent, child.id, 'grant', { ...edgeName(child), ledger, grant: move.grant });
    case 'opened':
      return takeOpening(agent, ledger, child, move.granted);
    case 'declined': {
      const need = formatAmount(child.terms.need, unitOf(state));
      return decline(
        agent,
        child,
        ledger === 'slots' ? say.descendantsCap(state.limits) : say.unfunded(need),
        'budget',
      );
    }
  }
}

/** Carries out the ledgers' moves until they have none. */
export function balanceLedgers(agent: Agent, now: number): void {
  const { state } = agent;
  for (let moved = true; moved;) {
    moved = false;
    for (const ledger of [agent.slots, agent.ledger]) {
      const situation = {
        now,
        patience: state.limits.drawTimeout,
        working: isWorking(state),
        yielding: awaitsApproval(state),
      };
      for (const move of ledger.balance(situation)) {
        takeMove(agent, ledger.state.kind, move);
        moved = true;
      }
    }
  }
}

/** Passes a crossing of the tree's pool down to every live agent. */
export function notePoolUse(agent: Agent, share: number): void {
  const { state } = agent;
  if (share <= state.poolShare) return;
  state.poolShare = share;
  for (const child of state.children.filter(isStarted))
    send(agent, child.id, 'poolUsed', { ...edgeName(child), share });
}

export function sharePoolUse(agent: Agent): void {
  const { state } = agent;
  const limit = state.ledger.root ? ownLimit(state) : undefined;
  if (limit)
    notePoolUse(agent, reminderAt((agent.ledger.reported - limit.base) / limit.size, state.limits.reminders));
}

function raisePool({ state }: Agent, granted: number): void {
  state.ledger.granted = Math.max(state.ledger.granted, granted);
  state.ledger.refused = false;
  state.poolShare = state.told.budget = 0;
}

export function refillPool(agent: Agent): void {
  const { state } = agent;
  if (state.pool?.per !== 'message') return;
  state.poolBase = agent.ledger.reported;
  raisePool(agent, state.poolBase + state.pool.amount);
}

export function addBudget(agent: Agent, budget: Budget): void {
  const { state } = agent;
  const { unit, amount } = poolOf(budget);
  if (!state.ledger.root) reject(agent, 'Budget is added to a thread, not to one of its children.');
  else if (unit !== unitOf(state))
    reject(agent, `The budget is counted in ${unitOf(state)}, so ${unit} cannot be added to it.`);
  else raisePool(agent, state.ledger.granted + amount);
}
