import type { ToolRules } from '../core/activity-types.ts';
import { approvalId, isBelow, parseApprovalId } from '../core/ids.ts';
import { denied, NOT_ANSWERED } from '../core/prompts/tool-results.ts';
import type { Signal } from '../core/signals.ts';
import { openSlots } from '../core/state-queries.ts';
import type { Slot } from '../core/state.ts';
import type { Agent } from './agent.ts';
import { send } from './outbox.ts';
import { reject } from './rejections.ts';
import { errorResult, fill } from './slots.ts';

type Decision = Pick<Signal<'answer'>, 'approved' | 'by' | 'reason'>;

/** Keeps the root's list of the approvals that wait anywhere in its tree. */
export function listApprovals(agent: Agent, { opened, closed, gone }: Signal<'approvals'>): void {
  const { state } = agent;
  state.approvals = state.approvals.filter(
    ({ id, agentId }) =>
      id !== closed && id !== opened?.id && (!gone || (agentId !== gone && !isBelow(gone, agentId))),
  );
  if (!opened) return;
  const ours = opened.id.startsWith(`${state.path}:`) || state.children.some(isLiveAncestor(opened.agentId));
  if (ours) state.approvals.push(opened);
}

const isLiveAncestor = (agentId: string) => (child: { id: string; phase: string }) =>
  child.phase !== 'finished' && (child.id === agentId || isBelow(child.id, agentId));

export function tellRoot(agent: Agent, notice: Signal<'approvals'>): void {
  if (agent.state.role === 'child') send(agent, agent.state.threadId, 'approvals', notice);
  else listApprovals(agent, notice);
}

export function askApproval(agent: Agent, slot: Slot, rules: ToolRules): void {
  const { state } = agent;
  const { approvalTimeout } = state.limits;
  const id = approvalId(state.path, ++state.counters.approvals);
  const approval = { id, agentId: agent.id, tool: slot.tool, input: slot.input };
  slot.state = { kind: 'approval', rules, id, deadline: approvalTimeout && Date.now() + approvalTimeout };
  agent.emit({ type: 'approval_requested', callId: slot.callId, approval });
  tellRoot(agent, { opened: approval });
  if (agent.profile.hooks.approval) state.hooks.push({ kind: 'approval', approval });
}

/** Answers the waiting calls that `matches` picks. A call that no longer waits is left alone: the first answer wins. */
function answerWhere(
  agent: Agent,
  matches: (waiting: { id: string; deadline?: number }) => boolean,
  decision: Decision,
): void {
  const { approved, by, reason } = decision;
  for (const slot of openSlots(agent.state)) {
    const waiting = slot.state;
    if (waiting.kind !== 'approval' || !matches(waiting)) continue;
    agent.emit({
      type: 'approval_answered',
      callId: slot.callId,
      approvalId: waiting.id,
      approved,
      by,
      reason,
    });
    tellRoot(agent, { closed: waiting.id });
    if (approved) slot.state = { kind: 'ready', rules: waiting.rules, approved, misses: 0 };
    else fill(agent, slot, errorResult(denied(by, reason)));
  }
}

export function receiveAnswer(agent: Agent, answer: Signal<'answer'>): void {
  const { state } = agent;
  const { path = '', number = 0 } = parseApprovalId(answer.id) ?? {};
  if (path === state.path && number <= state.counters.approvals) {
    answerWhere(agent, ({ id }) => id === answer.id, answer);
  } else if (isBelow(state.path, path)) {
    listApprovals(agent, { closed: answer.id });
    send(agent, path, 'answer', answer);
  } else {
    reject(agent, `There is no approval "${answer.id}".`);
  }
}

export function expireApprovals(agent: Agent, now: number): void {
  const decision = { approved: false, reason: NOT_ANSWERED };
  answerWhere(agent, ({ deadline = Infinity }) => now >= deadline, decision);
}

export function denyAll(agent: Agent, reason: string): void {
  answerWhere(agent, () => true, { approved: false, reason });
}
