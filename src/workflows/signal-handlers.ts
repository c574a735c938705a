import type * as z from 'zod/mini';
import { parse, signals, type EdgeName, type Signal, type SignalName } from '../core/signals.ts';
import { findChild } from '../core/state-queries.ts';
import type { Agent } from './agent.ts';
import { listApprovals, receiveAnswer } from './approvals.ts';
import { messageChild, senderOf, settle, windUpChild } from './children.ts';
import { stop } from './ending.ts';
import { addBudget, notePoolUse } from './escrow.ts';
import { receiveMessage } from './inbox.ts';
import { reject } from './rejections.ts';

type Handler<Name extends SignalName> = (agent: Agent, signal: Signal<Name>) => void;

/** A signal that was meant for an earlier assignment is dropped. */
function fromParent<S extends EdgeName>(
  take: (agent: Agent, signal: S) => void,
): (agent: Agent, signal: S) => void {
  return (agent, signal) => {
    const { parent, assignment } = agent.state;
    if (signal.parentRunId === parent?.firstRunId && signal.assignment === assignment) take(agent, signal);
  };
}

export function close(agent: Agent): void {
  agent.state.closing = true;
  stop(agent, 'cancelled');
}

const handlers: { [Name in SignalName]: Handler<Name> } = {
  send: receiveMessage,
  answer: receiveAnswer,
  stop: (agent, { keepChildren }) =>
    stop(agent, 'cancelled', keepChildren && agent.state.role === 'thread' ? { children: 'kept' } : {}),
  addBudget: (agent, { budget }) => addBudget(agent, budget),
  sendToChild: (agent, { child: id, text }) => {
    const { state } = agent;
    const child = findChild(state, id);
    if (!child) return reject(agent, `There is no child "${id}".`);
    const ending = state.done || state.closing || (state.run?.ending && state.role !== 'thread');
    const problem = ending ? 'Its parent is ending.' : messageChild(agent, child, 'human', text);
    if (problem !== undefined) reject(agent, `The message to ${id} was not taken. ${problem}`);
  },
  cancelChild: (agent, { child: id }) => {
    const child = findChild(agent.state, id);
    if (!child) reject(agent, `There is no child "${id}".`);
    else if (child.phase !== 'finished') windUpChild(agent, child, 'cancelled');
  },
  close,

  settled: (agent, signal) => {
    const child = senderOf(agent, signal);
    if (child) settle(agent, child, signal);
  },
  draw: (agent, signal) => {
    const child = senderOf(agent, signal);
    if (!child) return;
    child.liveUsage = signal.usage;
    (signal.ledger === 'slots' ? agent.slots : agent.ledger).receiveDraw(child.id, signal.draw, Date.now());
  },
  approvals: listApprovals,

  grant: fromParent((agent, { ledger, grant }) =>
    (ledger === 'slots' ? agent.slots : agent.ledger).receiveGrant(grant),
  ),
  instruct: fromParent(({ state }, { number, from, text }) => {
    if (number > (state.inbox.at(-1)?.number ?? state.lastRead)) state.inbox.push({ number, from, text });
  }),
  windUp: fromParent((agent, { reason }) => stop(agent, reason)),
  poolUsed: fromParent((agent, { share }) => notePoolUse(agent, share)),
};

/** What a person types into the Web UI may be bare: no input for `stop`, a string for `send`, a number for `addBudget`. */
function spelledOut(name: SignalName, payload: unknown): unknown {
  if (name === 'send' && typeof payload === 'string') return { text: payload };
  if (name === 'addBudget' && typeof payload === 'number') return { budget: payload };
  return payload ?? {};
}

function handle<Name extends SignalName>(agent: Agent, name: Name, payload: unknown): void {
  const parsed = parse(signals[name] as z.ZodMiniType, spelledOut(name, payload));
  if ('problem' in parsed) reject(agent, `The signal "${name}" is malformed: ${parsed.problem}.`);
  else handlers[name](agent, parsed.value as Signal<Name>);
}

export function takeSignal(agent: Agent, name: string, payload: unknown): void {
  if (Object.hasOwn(signals, name)) return handle(agent, name as SignalName, payload);
  reject(
    agent,
    `There is no signal "${name}". Use send, answer, stop, addBudget, sendToChild, cancelChild or close.`,
  );
}
