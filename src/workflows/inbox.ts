import { messageProblem } from '../core/input-checks.ts';
import { canonicalJson } from '../core/json.ts';
import { MIB } from '../core/limits.ts';
import { userText, type UserPart } from '../core/messages.ts';
import { takePacingNotice } from '../core/pacing.ts';
import type { Signal } from '../core/signals.ts';
import { liveChildren, treeUsage } from '../core/state-queries.ts';
import type { AgentState, Run } from '../core/state.ts';
import { fitToStep } from '../core/step-input.ts';
import { jsonBytes } from '../core/text.ts';
import type { Agent } from './agent.ts';
import { refillPool } from './escrow.ts';
import { reject } from './rejections.ts';

/** Keeps the state, which every new execution stores again, far below Temporal's 50 MiB of history. */
const MAX_INBOX_BYTES = 8 * MIB;

function problemWith(state: AgentState, message: Signal<'send'>, bytes: number): string | undefined {
  if (state.role !== 'thread') return 'Only a thread takes messages. Send to a child through its thread.';
  if (state.closing) return 'The thread is closed.';
  if (message.agent !== undefined && message.agent !== state.agent) {
    return `The thread's agent is "${state.agent}", not "${message.agent}".`;
  }
  if (message.context && canonicalJson(message.context) !== canonicalJson(state.context)) {
    return 'The thread was opened with a different context.';
  }
  if (state.inbox.reduce((sum, letter) => sum + (letter.bytes ?? 0), bytes) > MAX_INBOX_BYTES) {
    return 'More than 8 MiB of messages wait unread. Send this one again when the thread has read them.';
  }
  return messageProblem(message.text, !!message.files?.length, state.limits.maxMessageBytes);
}

export function receiveMessage(agent: Agent, message: Signal<'send'>): void {
  const { state } = agent;
  const id = message.id ?? `message-${state.counters.events}`;
  const earlier = state.turns.find((turn) => turn.id === id);
  if (earlier && earlier.rejected === undefined) return;

  const bytes = jsonBytes([id, message.text, message.files]);
  const rejected = problemWith(state, message, bytes);
  if (earlier) state.turns.splice(state.turns.indexOf(earlier), 1);
  state.turns.push({ id, event: state.counters.events, rejected });
  if (rejected !== undefined) return reject(agent, rejected, id);

  const text = message.text.toWellFormed();
  state.inbox.push({ from: 'human', id, text, files: message.files, bytes });
  agent.emit({
    type: 'message',
    messageId: id,
    text,
    files: message.files,
    liveChildren: liveChildren(state).map((child) => child.id),
  });
  refillPool(agent);
}

export function appendLetters(agent: Agent, run: Run, count: number): void {
  const { state } = agent;
  run.letters = 0;
  // A message that came too late for a stopped run must not hide that run's task and cost.
  const late = !!run.ending && state.turns.some((turn) => turn.run === run.number);
  for (const { from, text, files = [], id, number } of state.inbox.splice(0, count)) {
    const content: UserPart[] = files.map((file) => ({ type: 'file', ...file }));
    if (text !== '') content.push({ type: 'text', text });
    agent.append(from, { role: 'user', content }, id);
    state.lastRead = number ?? state.lastRead;
    if (from === 'human') Object.assign(run, { woken: false, corrections: 0, draft: '' });
    if (from === 'human') state.wakes = 0;
    if (state.role !== 'thread') continue;

    const turn = state.turns.findLast((each) => each.id === id);
    if (turn) turn.run = run.number;
    if (!late) Object.assign(state, { task: text, usageBase: treeUsage(state), estimated: false });
    for (const child of state.children) child.followUps = 0;
  }
}

export function appendResults(agent: Agent): void {
  const edges = agent.state.edges.filter((edge) => edge.phase === 'settled');
  const texts = fitToStep(
    agent.state,
    edges.map(({ result }) => ({ kind: 'report', result })),
  );
  for (const text of texts) agent.append('result', userText(text));
  for (const edge of edges) edge.phase = 'appended';
}

/** Brings in all that has arrived since the last model call. A human's words come last, nearest the answer. */
export function readInbox(agent: Agent, run: Run): void {
  const { state } = agent;
  if (state.inbox.length > 0) state.held = undefined;
  for (const edge of state.edges) edge.parked = false;
  appendResults(agent);
  appendLetters(agent, run, state.inbox.length);

  const newTokens = (agent.log.bytes - state.count.bytes) / 3;
  const notice = takePacingNotice(state, run, { spent: agent.ledger.reported, newTokens, now: Date.now() });
  if (notice !== undefined) agent.notice(notice);
}
