import {
  isGrpcServiceError,
  WorkflowFailedError,
  WorkflowNotFoundError,
  type Client,
} from '@temporalio/client';
import { setTimeout as pause } from 'node:timers/promises';
import { messageOf, SubagentsError } from '../core/errors.ts';
import { untilAborted } from '../core/racing.ts';
import { signals, VERSION, type Signal, type SignalName } from '../core/signals.ts';
import { ask, type QueryAnswer, type QueryArgument, type QueryName } from '../core/views.ts';
import { goesOn } from '../core/workflow-status.ts';
import { checked } from './checks.ts';
import { inTurn } from './turn-taking.ts';

/** Longer than Temporal takes to give up on a worker that has died. */
const QUERY_TIMEOUT = 20_000;
const GRPC = {
  cancelled: 1,
  invalidArgument: 3,
  deadlineExceeded: 4,
  notFound: 5,
  resourceExhausted: 8,
  failedPrecondition: 9,
  unavailable: 14,
};

export interface CallOptions {
  signal?: AbortSignal;
  /** Waits out a missing worker or server, instead of throwing. */
  patient?: boolean;
  runId?: string;
}

export function hasCode(error: unknown, code: SubagentsError['code']): boolean {
  return error instanceof SubagentsError && error.code === code;
}

/** Passes over the error of a signal to an agent that has ended meanwhile. */
export function unlessEnded(error: unknown): void {
  if (!hasCode(error, 'thread_ended') && !hasCode(error, 'unknown_thread')) throw error;
}

export function isTooLarge(error: unknown): boolean {
  return isGrpcServiceError(error) && error.details.includes('larger than max');
}

/** One agent's workflow, as a client reaches it, with Temporal's errors put in the product's words. */
export class Remote {
  readonly client: Client;
  readonly id: string;

  constructor(client: Client, id: string) {
    this.client = client;
    this.id = id;
  }

  other(id: string): Remote {
    return new Remote(this.client, id);
  }

  async call<T>(work: () => Promise<T>, { signal, patient }: CallOptions = {}): Promise<T> {
    for (;;) {
      signal?.throwIfAborted();
      try {
        if (!signal) return await work();
        // Temporal's client leaves its listener on the signal that it is given, so each call gets its own.
        // It also ignores that signal while it connects or backs off.
        return await untilAborted(signal, this.client.withAbortSignal(AbortSignal.any([signal]), work));
      } catch (cause) {
        signal?.throwIfAborted();
        const error = this.translate(cause);
        if (!patient || !hasCode(error, 'unreachable')) throw error;
        await pause(250, undefined, { signal });
      }
    }
  }

  signal<Name extends SignalName>(name: Name, payload: Signal<Name>): Promise<void> {
    const args = checked<unknown>(signals[name], { ...payload, version: VERSION });
    return this.call(() => this.client.workflow.getHandle(this.id).signal(name, args));
  }

  query<Name extends QueryName>(
    name: Name,
    argument: QueryArgument<Name>,
    options: CallOptions = {},
  ): Promise<QueryAnswer<Name>> {
    const handle = this.client.workflow.getHandle(this.id, options.runId);
    const query = (type: string, ...args: unknown[]): Promise<unknown> =>
      this.client.withDeadline(Date.now() + QUERY_TIMEOUT, () =>
        inTurn(this.client, this.id, () => handle.query(type, ...args)),
      );
    const whileLoading = async (): Promise<void> => {
      const { status } = await handle.describe();
      if (!goesOn(status)) throw await this.endedError(options.runId);
      await pause(25);
    };
    return this.call(() => ask({ query }, name, argument, whileLoading), options);
  }

  /** Says how a workflow ended that can no longer answer. */
  async endedError(runId?: string): Promise<SubagentsError> {
    const failure = await this.client.workflow
      .getHandle(this.id, runId)
      .result()
      .then(
        () => undefined,
        (error: unknown) => error,
      );
    const cause = failure instanceof WorkflowFailedError ? failure.cause : failure;
    const type = (cause as { type?: string } | undefined)?.type;
    if (type === 'invalid_input' || type === 'unknown_agent')
      return new SubagentsError(type, messageOf(cause));
    return new SubagentsError(
      'thread_ended',
      `The thread "${this.id}" has ended${cause ? `: ${messageOf(cause)}` : '.'}`,
    );
  }

  translate(error: unknown): unknown {
    if (isTooLarge(error)) return error;
    const grpc = [error, (error as Error | undefined)?.cause].find(isGrpcServiceError);
    const code: number | undefined = grpc?.code;
    const unreachable = (message: string): SubagentsError =>
      new SubagentsError('unreachable', message, { cause: error });
    if (error instanceof WorkflowNotFoundError && /already completed/i.test(error.message)) {
      return new SubagentsError('thread_ended', `The thread "${this.id}" is closed.`);
    }
    if (
      error instanceof WorkflowNotFoundError ||
      (code === GRPC.notFound && !/namespace/i.test(grpc?.details ?? ''))
    ) {
      return new SubagentsError('unknown_thread', `There is no thread "${this.id}".`);
    }
    if (/closed before WorkflowTaskStarted/i.test(grpc?.details ?? '')) {
      return new SubagentsError('thread_ended', `The thread "${this.id}" was terminated before it began.`);
    }
    if (code === GRPC.invalidArgument && /invalid query|search attribute/i.test(grpc?.details ?? '')) {
      return new SubagentsError('invalid_input', `Temporal refused it: ${grpc?.details}`, { cause: error });
    }
    if (code === GRPC.deadlineExceeded || code === GRPC.failedPrecondition || code === GRPC.cancelled) {
      return unreachable(
        `No worker answered for "${this.id}" (${grpc?.details}). Check that one is running on its task queue.`,
      );
    }
    if (
      code === GRPC.unavailable ||
      code === GRPC.resourceExhausted ||
      messageOf(error).startsWith('Failed to connect')
    ) {
      return unreachable(`The Temporal server cannot be reached: ${grpc?.details ?? messageOf(error)}`);
    }
    return error;
  }
}
