import { getExternalWorkflowHandle, sleep } from '@temporalio/workflow';
import { messageOf } from '../core/errors.ts';
import { VERSION, type EdgeName, type Signal, type SignalName } from '../core/signals.ts';
import type { AgentState } from '../core/state.ts';
import { jsonBytes } from '../core/text.ts';
import type { Agent } from './agent.ts';
import { orphan } from './ending.ts';

const RESEND_DELAY = '5 seconds';

export function send<Name extends SignalName>(
  agent: Agent,
  to: string,
  name: Name,
  payload: Signal<Name>,
): void {
  agent.state.outbox.push({ to, name, payload: { ...payload, version: VERSION } });
}

export function sendToParent<Name extends 'draw' | 'settled'>(
  agent: Agent,
  name: Name,
  payload: Omit<Signal<Name>, keyof EdgeName>,
): void {
  const { parent, assignment } = agent.state;
  if (!parent) return;
  send(agent, parent.id, name, {
    ...payload,
    parentRunId: parent.firstRunId,
    child: agent.id,
    assignment,
  } as Signal<Name>);
}

async function sendSignal(agent: Agent, signal: AgentState['outbox'][number]): Promise<void> {
  const { state } = agent;
  try {
    // With no run id, it reaches whichever execution is current.
    await getExternalWorkflowHandle(signal.to).signal(signal.name, signal.payload);
  } catch (error) {
    if (!/not ?found/i.test(messageOf(error))) return sleep(RESEND_DELAY);
    if (signal.to === state.parent?.id) orphan(agent);
  }
  state.outbox = state.outbox.filter((each) => each !== signal);
}

/** One signal at a time to each workflow, so that they arrive in order. */
export function deliverSignals(agent: Agent): void {
  const { outbox, children } = agent.state;
  for (const signal of outbox) {
    const key = `signal ${signal.to}`;
    if (agent.jobs.has(key) || children.some(({ id, phase }) => id === signal.to && phase === 'starting'))
      continue;
    if (!agent.jobs.mayWrite(jsonBytes(signal.payload))) return;
    agent.jobs.ensure(key, 'brief', () => sendSignal(agent, signal));
  }
}
