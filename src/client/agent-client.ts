import type { Client } from '@temporalio/client';
import { DEFAULT_TASK_QUEUE } from '../core/limits.ts';
import type { ThreadMemo } from '../core/memo.ts';
import type { Result } from '../core/result.ts';
import type { ThreadState } from '../core/status.ts';
import { THREAD_WORKFLOW } from '../core/views.ts';
import type { AgentName, AnyConfig, OutputOf } from './config-types.ts';
import { Remote } from './remote.ts';
import { Thread, type ThreadOptions } from './thread.ts';

export interface AgentClientOptions {
  client: Client;
  /** Default: `subagents`. */
  taskQueue?: string;
}

export interface ThreadSummary {
  id: string;
  agent: string;
  state: ThreadState;
  /** When its present execution began. */
  startedAt: Date;
}

const RESULTS_PAGE = 50;

/** `AgentClient<typeof config>` types the agents' names and outputs. */
export class AgentClient<Config extends AnyConfig = AnyConfig> {
  private readonly client: Client;
  private readonly taskQueue: string;

  constructor({ client, taskQueue = DEFAULT_TASK_QUEUE }: AgentClientOptions) {
    this.client = client;
    this.taskQueue = taskQueue;
  }

  thread<Name extends AgentName<Config> = never>(
    id: string,
    options: ThreadOptions<Name> = {},
  ): Thread<OutputOf<Config, Name>> {
    return new Thread(this.client, this.taskQueue, id, options);
  }

  /** The threads of this task queue, open ones first. It needs no worker. `query` adds a filter in Temporal's own syntax. */
  async *list({ query }: { query?: string } = {}): AsyncGenerator<ThreadSummary> {
    const filters = [
      `WorkflowType = '${THREAD_WORKFLOW}'`,
      `TaskQueue = '${this.taskQueue.replace(/['\\]/g, '\\$&')}'`,
      "ExecutionStatus != 'ContinuedAsNew'",
      ...(query ? [`(${query})`] : []),
    ];
    const seen = new Set<string>();
    const executions = this.client.workflow.list({ query: filters.join(' AND ') });
    try {
      for await (const { workflowId: id, memo, status, startTime } of executions) {
        if (seen.has(id)) continue;
        seen.add(id);
        const { agent = 'lead', state = 'running' }: ThreadMemo = memo ?? {};
        yield { id, agent, state: status.name === 'RUNNING' ? state : 'closed', startedAt: startTime };
      }
    } catch (error) {
      throw new Remote(this.client, '').translate(error);
    }
  }

  /** Waits for a `runAgents` workflow, and gives its results in order, each whole. */
  async *results<Output = unknown>(workflowId: string): AsyncGenerator<Result<Output>> {
    const resultOf = <T>(id: string): Promise<T> =>
      new Remote(this.client, id).call(() => this.client.workflow.getHandle(id).result() as Promise<T>);
    const results = await resultOf<Result<Output>[]>(workflowId);
    // A child that never ran or was terminated has no result of its own, so it stays abridged.
    const whole = async (result: Result<Output>): Promise<Result<Output>> =>
      result.abridged && result.work.steps + result.usage.weighted > 0 && result.stopReason !== 'terminated'
        ? resultOf(result.id)
        : result;
    for (let start = 0; start < results.length; start += RESULTS_PAGE) {
      yield* await Promise.all(results.slice(start, start + RESULTS_PAGE).map(whole));
    }
  }
}
