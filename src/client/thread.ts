import type { Client, WorkflowSignalWithStartOptions } from '@temporalio/client';
import { randomUUID } from 'node:crypto';
import { poolOf } from '../core/budget-policy.ts';
import { SubagentsError } from '../core/errors.ts';
import type { ThreadEvent } from '../core/events.ts';
import { parseApprovalId } from '../core/ids.ts';
import {
  contextProblem,
  messageProblem,
  threadIdProblem,
  workflowTypeProblem,
} from '../core/input-checks.ts';
import type { Json } from '../core/json.ts';
import { MIB } from '../core/limits.ts';
import { contextHash, type ThreadMemo } from '../core/memo.ts';
import type { Result } from '../core/result.ts';
import { inputs, signals, VERSION, type Signal } from '../core/signals.ts';
import type { Budget, FileReference, ThreadStatus, TranscriptMessage } from '../core/status.ts';
import { THREAD_WORKFLOW } from '../core/views.ts';
import { goesOn } from '../core/workflow-status.ts';
import { checked, refuseIf } from './checks.ts';
import { ChildHandle } from './child.ts';
import { encodeCursor } from './cursor.ts';
import { watchTree } from './events.ts';
import { hasCode, Remote, unlessEnded } from './remote.ts';
import { StatusReader } from './status.ts';
import { readTranscript } from './transcript.ts';
import { readUIMessages, type UIMessagesOptions } from './ui/messages.ts';
import { streamReply, type UIStreamOptions } from './ui/stream.ts';
import type { ThreadUIChunk, ThreadUIMessage } from './ui/types.ts';
import { awaitReply, awaitSettled } from './waiting.ts';

type PassedThrough = 'typedSearchAttributes' | 'searchAttributes' | 'priority';

/** All of these apply when the thread starts. Later, `agent` and `context` must match it, if they are given. */
export interface ThreadOptions<Name extends string = string> extends Pick<
  WorkflowSignalWithStartOptions,
  PassedThrough
> {
  /** Default: `lead`. */
  agent?: Name;
  /** Default: the agent's own, or else 5,000,000 tokens for each human message. */
  budget?: Budget;
  /** Stored in history, inherited by every child, and given to tools, hooks and the config's functions. */
  context?: Record<string, Json>;
}

export interface Turn<Output = unknown> {
  id: string;
  /** For `events`: everything from this message on. */
  cursor: string;
  /** The result of the run that read this message. */
  reply(options?: { signal?: AbortSignal }): Promise<Result<Output>>;
}

interface Described {
  memo: ThreadMemo;
  running: boolean;
  runId: string;
  type: string;
}

/** A handle on a thread. Making one starts nothing; the first `send` does. */
export class Thread<Output = unknown> {
  readonly id: string;
  private readonly remote: Remote;
  private readonly taskQueue: string;
  private readonly options: ThreadOptions;
  private readonly statusReader: StatusReader;

  constructor(client: Client, taskQueue: string, id: string, options: ThreadOptions) {
    refuseIf(threadIdProblem(id));
    refuseIf(contextProblem(checked(inputs.thread, options).context));
    this.id = id;
    this.remote = new Remote(client, id);
    this.taskQueue = taskQueue;
    this.options = options;
    this.statusReader = new StatusReader(this.remote);
  }

  /** Sends a message, and starts the thread if need be. A second message with the same `id` is dropped. */
  async send(
    text: string,
    { id = randomUUID(), files }: { id?: string; files?: FileReference[] } = {},
  ): Promise<Turn<Output>> {
    const { agent, budget, context, ...passed } = this.options;
    const message = checked(signals.send, { version: VERSION, text, id, files, agent, context });
    refuseIf(messageProblem(text, !!files?.length, MIB));
    const open = await this.isOpen();

    // What the workflow would otherwise have to add at once.
    const memo: ThreadMemo = {
      agent: agent ?? 'lead',
      context: contextHash(context ?? {}),
      state: 'running',
      unit: poolOf(budget ?? 1).unit,
    };
    const { signaledRunId } = await this.remote.call(() =>
      this.remote.client.workflow.signalWithStart(THREAD_WORKFLOW, {
        ...passed,
        workflowId: this.id,
        taskQueue: this.taskQueue,
        args: [{ version: VERSION, agent, budget, context }],
        memo: { ...memo },
        staticSummary: `Thread of the agent ${memo.agent?.replace(/[^\w-]/g, '')}`,
        signal: 'send',
        signalArgs: [message],
      }),
    );
    const reply: Turn<Output>['reply'] = ({ signal } = {}) =>
      awaitReply(this.remote, { id, runId: signaledRunId, started: !open }, signal) as Promise<
        Result<Output>
      >;
    return { id, cursor: encodeCursor({ message: id }), reply };
  }

  /** The newest result, once nothing runs, waits for approval or will wake the thread. */
  async settled({ signal }: { signal?: AbortSignal } = {}): Promise<Result<Output>> {
    const { runId } = await this.find(signal);
    return (await awaitSettled(this.remote, runId, signal)) as Result<Output>;
  }

  async status(): Promise<ThreadStatus> {
    return this.statusReader.read({ ended: !(await this.find()).running });
  }

  async transcript(): Promise<TranscriptMessage[]> {
    await this.verify();
    return readTranscript(this.remote);
  }

  /** The whole tree's events: from the thread's start, or after a cursor. It ends when the thread closes or the signal aborts. */
  async *events({
    after,
    signal,
  }: { after?: string; signal?: AbortSignal } = {}): AsyncGenerator<ThreadEvent> {
    try {
      await this.find(signal);
    } catch (error) {
      if (signal?.aborted) return;
      throw error;
    }
    yield* watchTree(this.remote, after, signal);
  }

  /** The reply to one message, for the AI SDK's `useChat`. It ends when the thread settles or turns to the next message. */
  uiStream(options: UIStreamOptions = {}): ReadableStream<ThreadUIChunk> {
    return streamReply(this.remote, () => this.verify(), options);
  }

  /** The conversation so far, for the AI SDK's `useChat`. It is empty if the thread has not started. */
  uiMessages(options: UIMessagesOptions = {}): Promise<ThreadUIMessage[]> {
    return readUIMessages(this.remote, () => this.verify(), options);
  }

  /** False if the approval had already been answered, as the first answer wins. */
  approve(id: string, { by }: { by?: string } = {}): Promise<boolean> {
    return this.answer({ id, approved: true, by });
  }

  deny(id: string, { by, reason }: { by?: string; reason?: string } = {}): Promise<boolean> {
    return this.answer({ id, approved: false, by, reason });
  }

  /** Stops the run and the whole tree, or with `keepChildren` the run alone. The thread stays open. */
  async stop({ keepChildren }: { keepChildren?: boolean } = {}): Promise<void> {
    await this.verify();
    await this.remote.signal('stop', { keepChildren });
  }

  /** Adds to the pool, in the unit that it is counted in. A thread that ran out goes on at its next message. */
  async addBudget(budget: Budget): Promise<void> {
    const { unit } = poolOf(checked(signals.addBudget, { budget }).budget);
    const counted = (await this.find()).memo.unit ?? unit;
    refuseIf(
      unit === counted
        ? undefined
        : `The thread's budget is counted in ${counted}, so ${unit} cannot be added to it.`,
    );
    await this.remote.signal('addBudget', { budget });
  }

  child(id: string): ChildHandle {
    return new ChildHandle(id, this.remote, () => this.status());
  }

  /** Stops the tree, and waits for the workflow to complete. The id can then start a new thread. */
  async close(): Promise<void> {
    const { runId, running } = await this.find();
    if (!running) return;
    await this.remote.signal('close', {}).catch(unlessEnded);
    await this.remote.call(() => this.remote.client.workflow.getHandle(this.id, runId).result());
  }

  private async answer(answer: Signal<'answer'>): Promise<boolean> {
    await this.verify();
    const [, tag, below] =
      /^(~[\w-]+)(\/.+)?$/.exec(parseApprovalId(answer.id)?.path.slice(this.id.length) ?? '') ?? [];
    const ours = tag !== undefined && answer.id.startsWith(this.id);
    const asker = this.remote.other(ours && below ? this.id + tag + below : this.id);
    const state = await asker.query('approvalState', answer.id).catch(async (error: unknown) => {
      if (asker.id === this.id || !hasCode(error, 'unknown_thread')) throw error;
      return this.remote.query('approvalState', answer.id);
    });
    if (state === 'unknown') {
      throw new SubagentsError(
        'unknown_approval',
        `The thread "${this.id}" has no approval "${answer.id}". Its status lists those that wait.`,
      );
    }
    if (state === 'closed') return false;
    await this.remote.signal('answer', answer);
    // The thread passes it on, but only later: the asker must have it before the caller can answer again.
    if (asker.id !== this.id) await asker.signal('answer', answer).catch(unlessEnded);
    return true;
  }

  private async describe(signal?: AbortSignal): Promise<Described> {
    const {
      type,
      memo = {},
      status,
      runId,
    } = await this.remote.call(() => this.remote.client.workflow.getHandle(this.id).describe(), { signal });
    return { memo, runId, type, running: goesOn(status) };
  }

  /** Whether a message would reach an open thread, and not start one. */
  private async isOpen(): Promise<boolean> {
    const found = await this.describe().catch((error: unknown) => {
      if (hasCode(error, 'unknown_thread')) return undefined;
      throw error;
    });
    if (!found) return false;
    refuseIf(workflowTypeProblem(this.id, found.type, 'thread.child(id).send()'));
    if (!found.running) return false;
    this.checkContext(found.memo);
    const [asked, own] = [this.options.agent, found.memo.agent];
    if (asked && own && own !== asked)
      throw new SubagentsError(
        'rejected',
        `The agent of the thread "${this.id}" is "${own}", not "${asked}".`,
      );
    return true;
  }

  /** It does not wait out an outage, so a wrong address cannot hang the calls that then do. */
  private async find(signal?: AbortSignal): Promise<Described> {
    const found = await this.describe(signal);
    this.checkContext(found.memo);
    return found;
  }

  private async verify(): Promise<void> {
    if (this.options.context) await this.find();
  }

  /** Keeps one tenant's handle from reaching another's thread. It is checked each time, as an id can be used again. */
  private checkContext(memo: ThreadMemo): void {
    const { context } = this.options;
    if (context && memo.context !== undefined && memo.context !== contextHash(context)) {
      throw new SubagentsError('rejected', `The thread "${this.id}" was opened with a different context.`);
    }
  }
}
