import { ApplicationFailure, CancellationScope, condition } from '@temporalio/workflow';
import type { ErrorCode } from '../core/errors.ts';
import type { Limits } from '../core/limits.ts';
import { hasInput } from '../core/state-queries.ts';
import type { AgentState } from '../core/state.ts';
import { Agent } from './agent.ts';
import { announceChanges } from './changes.ts';
import { refresh } from './definitions.ts';
import { guardAgainstEarlyEvents } from './early-events.ts';
import { beginEnding } from './ending.ts';
import { handOverHooks } from './hooks.ts';
import { Mailbox } from './mailbox.ts';
import { sendToParent } from './outbox.ts';
import { answerQueries } from './query-handlers.ts';
import { react } from './react.ts';
import { pullState, type Carried } from './rollover.ts';
import { openRun } from './runs.ts';
import { settlement } from './settlement.ts';
import { close } from './signal-handlers.ts';

export function refuse(type: ErrorCode, message: string): never {
  throw ApplicationFailure.nonRetryable(message, type);
}

export function check(problem: string | undefined, prefix = ''): void {
  if (problem !== undefined) refuse('invalid_input', prefix + problem);
}

function isCarried(input: unknown): input is Carried {
  return typeof input === 'object' && input !== null && 'carried' in input;
}

async function restore({ carried }: Carried): Promise<Agent> {
  const state: AgentState | null = 'state' in carried ? carried.state : await pullState(carried.runId);
  if (!state)
    refuse(
      'thread_ended',
      'Retention removed the previous execution before any worker could load its state.',
    );
  return new Agent(state, react);
}

/** Reads the definition before any signal, as its limits decide what is taken. The first run need not read it again. */
async function introduce(agent: Agent, mailbox: Mailbox, checkLimits: () => void): Promise<void> {
  const { state } = agent;
  const failure = await refresh(agent);
  if (failure && state.role !== 'child' && (failure.fatal || state.batch))
    refuse(failure.fatal || 'invalid_input', failure.error);
  checkLimits();

  mailbox.open(agent);
  if (state.run || !hasInput(state)) return;
  openRun(agent).stale = false;
  if (failure) beginEnding(agent, 'internal_error', { error: failure.error });
}

/** What every workflow here does around its own `main`: start or continue, listen, and leave nothing undelivered. */
export function live<Input, Output>(
  input: Input | Carried,
  create: (input: Input) => Agent | Promise<Agent>,
  main: (agent: Agent) => Promise<Output>,
  checkLimits?: (input: Input, limits: Limits) => void,
): Promise<Output> {
  const mailbox = new Mailbox();
  let ready: Agent | undefined;
  answerQueries(() => ready);
  announceChanges(() => ready);
  CancellationScope.current().cancelRequested.catch(() => mailbox.post(close));

  return CancellationScope.nonCancellable(async () => {
    guardAgainstEarlyEvents();
    const agent = await (isCarried(input) ? restore(input) : create(input));
    if (isCarried(input)) mailbox.open(agent);
    else await introduce(agent, mailbox, () => checkLimits?.(input, agent.state.limits));
    ready = agent;

    const { state } = agent;
    const output = await main(agent);
    if (state.role === 'child') sendToParent(agent, 'settled', settlement(agent));
    else agent.emit({ type: 'closed' });
    agent.react();
    // A signal whose sender closes before it is delivered is dropped.
    await condition(() => state.outbox.length === 0);
    await handOverHooks(agent);
    return output;
  });
}
