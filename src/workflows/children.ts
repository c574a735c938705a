import { workflowInfo } from '@temporalio/workflow';
import { ceilingIn, firstGrant } from '../core/budget-policy.ts';
import { childId } from '../core/ids.ts';
import { textProblem } from '../core/input-checks.ts';
import { firstMessage, frameParentMessage } from '../core/prompts/frame.ts';
import * as say from '../core/prompts/tool-results.ts';
import type { Result, StopReason } from '../core/result.ts';
import { bareResult } from '../core/results.ts';
import type { EdgeName, Settlement } from '../core/signals.ts';
import { liveChildren, unitOf } from '../core/state-queries.ts';
import type { Child, Letter, Mode } from '../core/state.ts';
import { estimateTokens, oneLine } from '../core/text.ts';
import { addUsage, formatAmount, NO_USAGE, unknownUsage } from '../core/usage.ts';
import type { Agent } from './agent.ts';
import { keepBatchResult } from './batch.ts';
import { countMetric } from './metrics.ts';
import { send } from './outbox.ts';
import { errorResult, fill, slotFor } from './slots.ts';

const MAX_UNCONFIRMED_LETTERS = 64;

export function edgeName(child: Child): EdgeName {
  return { parentRunId: workflowInfo().firstExecutionRunId, child: child.id, assignment: child.assignment };
}

/** The live child that a signal is from. A repeat, or an orphan of an earlier thread, has none. */
export function senderOf(agent: Agent, edge: EdgeName): Child | undefined {
  if (edge.parentRunId !== workflowInfo().firstExecutionRunId) return undefined;
  return liveChildren(agent.state).find(
    ({ id, assignment }) => id === edge.child && assignment === edge.assignment,
  );
}

/** Whether its workflow has been asked to start, so that it can be sent signals. */
export function isStarted(child: Child): boolean {
  return child.phase === 'starting' || child.phase === 'live';
}

/** The first grant that a child of this kind needs and wants, or why it cannot have one. */
export function termsFor(
  agent: Agent,
  name: string,
  text: string,
  tokenBudget?: number,
): Child['terms'] | string {
  const { pool, batch } = agent.state;
  const offer = agent.profile.offers.find((each) => each.name === name);
  if (!offer)
    return say.unknownAgent(
      name,
      agent.profile.offers.map((each) => each.name),
    );
  if ('error' in offer) return offer.error;
  const asked =
    tokenBudget &&
    ceilingIn({ unit: 'tokens', per: 'thread', amount: Math.floor(tokenBudget) }, offer.tariff);
  const ceiling = Math.min(asked ?? Infinity, offer.ceiling ?? Infinity);
  // A wide batch takes smaller first grants, so that all of its tasks can be live at once.
  const divided = (pool?.amount ?? 0) * Math.min(1, 16 / (batch?.concurrency ?? 1));
  const grant = firstGrant(offer.tariff, offer.headTokens + estimateTokens(text), divided);
  return { ...grant, ceiling: ceiling === Infinity ? undefined : ceiling };
}

/** Asks for a slot for the child's next assignment; its grant follows. Says why, if there can be none. */
function assign(agent: Agent, child: Child): string | undefined {
  const { state } = agent;
  const { need, ceiling = Infinity } = child.terms;
  const amount = (value: number): string => formatAmount(Math.max(0, value), unitOf(state));
  if (!state.batch && liveChildren(state).length >= state.limits.maxChildren)
    return say.childrenCap(state.limits);
  if (ceiling - child.spent < need) return say.ceilingTooLow(amount(ceiling - child.spent), amount(need));
  Object.assign(child, { assignment: child.assignment + 1, phase: 'needs_slot' });
  agent.slots.open(child.id, { need: 1, want: 1, surcharge: 0 }, Date.now());
  return undefined;
}

export function addChild(
  agent: Agent,
  task: { agent: string; task: string; handoff?: string },
  mode: Mode,
  tokenBudget?: number,
): Child | string {
  const { state } = agent;
  const text = firstMessage(task).toWellFormed();
  const terms = termsFor(agent, task.agent, text, tokenBudget);
  if (typeof terms === 'string') return terms;
  const child: Child = {
    id: childId(state.path, task.agent, state.counters.children + 1),
    agent: task.agent,
    task: oneLine(task.task, 300),
    assignment: 0,
    mode,
    phase: 'finished',
    letters: [{ from: 'parent', text, number: 1 }],
    sent: 1,
    followUps: 0,
    terms,
    granted: 0,
    spent: 0,
    usage: NO_USAGE,
    liveUsage: NO_USAGE,
    events: 0,
    hasChildren: false,
  };
  const problem = assign(agent, child);
  if (problem !== undefined) return problem;
  state.counters.children++;
  state.children.push(child);
  return child;
}

function followUp(agent: Agent, child: Child): string | undefined {
  const { limits } = agent.state;
  const byHuman = child.letters.some((letter) => letter.from === 'human');
  const problem =
    !byHuman && child.followUps >= limits.maxFollowUps ? say.followUpCap(limits) : assign(agent, child);
  if (problem === undefined)
    Object.assign(child, { mode: 'background', followUps: byHuman ? 0 : child.followUps + 1 });
  else child.letters = [];
  return problem;
}

/** Steers a live child, or resumes a finished one. Says why, if it cannot. */
export function messageChild(
  agent: Agent,
  child: Child,
  from: Letter['from'],
  message: string,
): string | undefined {
  const problem = textProblem('message', message, agent.state.limits.maxTaskBytes, 'maxTaskBytes');
  if (problem !== undefined) return problem;
  if (child.letters.length > MAX_UNCONFIRMED_LETTERS) return say.tooManyMessages(MAX_UNCONFIRMED_LETTERS);
  const text = (from === 'parent' ? frameParentMessage(message) : message).toWellFormed();
  const letter = { from, text, number: ++child.sent };
  child.letters.push(letter);
  if (isStarted(child)) send(agent, child.id, 'instruct', { ...edgeName(child), ...letter });
  return child.phase === 'finished' ? followUp(agent, child) : undefined;
}

/** Tells a child to hand back, or cancels it. */
export function windUpChild(agent: Agent, child: Child, reason: StopReason): void {
  child.letters = [];
  if (isStarted(child)) send(agent, child.id, 'windUp', { ...edgeName(child), reason });
  else if (child.phase !== 'dead') decline(agent, child, say.notRun(reason), reason);
}

/** Ends an assignment that never started. */
export function decline(agent: Agent, child: Child, why: string, reason: StopReason): void {
  const { state } = agent;
  const slot = slotFor(agent, child);
  agent.ledger.close(child.id, 0);
  agent.slots.close(child.id, 0);
  Object.assign(child, { phase: 'finished', letters: [], notBefore: undefined });
  if (!slot) {
    const result = bareResult(child, reason, why);
    // A follow-up that never ran must not displace the report that the child did write.
    child.result ??= result;
    return deliver(agent, child, result);
  }
  fill(agent, slot, errorResult(why));
  if (!child.result) state.children.splice(state.children.indexOf(child), 1);
}

/** The one way in which a result reaches its parent, in either mode. */
function deliver(agent: Agent, child: Child, result: Result): void {
  const { state } = agent;
  agent.emit({ type: 'child_settled', childId: child.id, result }, child.events);
  if (state.batch) return keepBatchResult(agent, state.batch, result);

  const slot = slotFor(agent, child);
  if (slot) fill(agent, slot, { kind: 'report', result });
  state.edges.push({ result, phase: slot ? 'slotted' : 'settled', parked: state.held !== undefined });
  if (state.held) countMetric('parked_results');
  if (!state.recorded.children.includes(child.id)) state.recorded.children.push(child.id);
}

export function settle(agent: Agent, child: Child, settlement: Settlement): void {
  const { state } = agent;
  const { runId = child.runId, events, lastRead } = settlement;
  const charge = agent.ledger.close(child.id, settlement.spent);
  const usage =
    settlement.spent === undefined ? unknownUsage(charge, unitOf(state)) : settlement.result.usage;
  agent.slots.close(child.id, 0);
  agent.addUsage(usage);
  state.outbox = state.outbox.filter((signal) => signal.to !== child.id);
  Object.assign(child, {
    phase: 'finished',
    letters: child.letters.filter((letter) => letter.number > lastRead),
    spent: child.spent + charge,
    usage: addUsage(child.usage, usage),
    liveUsage: NO_USAGE,
    hasChildren: child.hasChildren || settlement.hasChildren,
    runId,
    events,
  });
  child.result = { ...settlement.result, usage };
  deliver(agent, child, child.result);

  // A message that crossed the result becomes a follow-up.
  const problem = child.letters.length > 0 ? followUp(agent, child) : undefined;
  if (problem !== undefined)
    deliver(agent, child, bareResult(child, 'internal_error', say.messageUnread(problem)));
}
