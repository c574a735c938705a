// Loads in plain Node. Tests use harness.ts, which adds the suite's server and the clean-up.
import { randomUUID } from 'node:crypto';
import { Client, Connection, WorkflowNotFoundError, type ClientOptions } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import { NativeConnection, type Worker, type WorkerOptions } from '@temporalio/worker';
import type { Config } from 'durable-subagents';
import { AgentClient } from 'durable-subagents/client';
import { createWorker } from 'durable-subagents/worker';
import { replayAll } from '../replay/replay.ts';
import { connect } from './connection.ts';
import { modelAt, Provider, type Format, type ProviderOptions } from './provider.ts';

export interface Server {
  address: string;
  namespace: string;
}

type Model = ReturnType<typeof modelAt>;
type ThreadOptions = NonNullable<Parameters<AgentClient['thread']>[1]>;

export interface AppOptions extends ProviderOptions {
  /** Default: `chat`. */
  format?: Format;
  /** `model` is also the config's default model. */
  config: (model: Model, provider: Provider) => Config;
  workerOptions?: Partial<WorkerOptions>;
  /** For the client and the workers alike. */
  dataConverter?: ClientOptions['dataConverter'];
  /** How many workers to start. Default: 1. */
  workers?: number;
}

export type WorkerOverrides = Partial<WorkerOptions> & { config?: AppOptions['config'] };

export interface RunningWorker {
  worker: Worker;
  stop(): Promise<void>;
}

export { logs } from './logs.mjs';

/** A loopback provider, workers and a client, on a task queue of their own. */
export class App {
  readonly taskQueue = `test-${randomUUID().slice(0, 8)}`;
  readonly server: Server;
  readonly provider: Provider;
  readonly model: Model;
  readonly client: Client;
  readonly agents: AgentClient;
  /** Those that run now. */
  readonly workers: RunningWorker[] = [];
  readonly #options: AppOptions;
  /** Reads histories of any size. `client` keeps the 4 MiB limit that users' clients have. */
  readonly #historian: Client;
  readonly #link: ReturnType<typeof connect>;
  #ids = 0;

  constructor(server: Server, provider: Provider, options: AppOptions) {
    this.server = server;
    this.provider = provider;
    this.#options = options;
    this.model = modelAt(provider.url, options.format ?? 'chat');
    this.#link = connect(server.address);
    this.client = new Client({
      connection: this.#link.connection,
      namespace: server.namespace,
      dataConverter: options.dataConverter,
    });
    const channelArgs = { 'grpc.max_receive_message_length': -1 };
    this.#historian = new Client({
      connection: Connection.lazy({ address: server.address, channelArgs }),
      namespace: server.namespace,
      dataConverter: options.dataConverter,
    });
    this.agents = new AgentClient({ client: this.client, taskQueue: this.taskQueue });
  }

  static async start(server: Server, options: AppOptions): Promise<App> {
    const app = new App(server, await Provider.start(options), options);
    try {
      for (let count = 0; count < (options.workers ?? 1); count++) await app.startWorker();
    } catch (error) {
      await app.stop();
      throw error;
    }
    return app;
  }

  /** An id that no other test uses. */
  newId(): string {
    return `${this.taskQueue}-t${++this.#ids}`;
  }

  /** A new thread. Its agent is `lead` unless the options name another. */
  thread({ id = this.newId(), ...options }: Partial<ThreadOptions> & { id?: string } = {}) {
    return this.agents.thread(id, { agent: 'lead', ...options });
  }

  /** Sends one message to a new thread, and waits until it has settled. */
  async run(message: string, options?: Parameters<App['thread']>[0]) {
    const thread = this.thread(options);
    await thread.send(message);
    const result = await thread.settled();
    return { thread, result, status: await thread.status() };
  }

  async startWorker({
    config = this.#options.config,
    ...overrides
  }: WorkerOverrides = {}): Promise<RunningWorker> {
    const connection = await NativeConnection.connect({ address: this.server.address });
    const worker = await createWorker({
      config: { model: this.model, ...config(this.model, this.provider) },
      connection,
      namespace: this.server.namespace,
      taskQueue: this.taskQueue,
      dataConverter: this.#options.dataConverter,
      shutdownGraceTime: 0,
      ...this.#options.workerOptions,
      ...overrides,
    }).catch(async (error: unknown) => {
      await connection.close();
      throw error;
    });
    const finished = worker.run().finally(() => {
      this.workers.splice(this.workers.indexOf(running), 1);
      return connection.close();
    });
    const running = {
      worker,
      async stop() {
        if (worker.getState() === 'RUNNING') worker.shutdown();
        await finished;
      },
    };
    this.workers.push(running);
    return running;
  }

  async stopWorkers(): Promise<void> {
    await Promise.all(this.workers.map((worker) => worker.stop()));
  }

  /** Replaces every worker with one new one, which may have another config. */
  async restartWorker(overrides?: WorkerOverrides): Promise<RunningWorker> {
    await this.stopWorkers();
    return this.startWorker(overrides);
  }

  /** The history of each execution of a workflow, oldest first. */
  async histories(workflowId: string): Promise<temporal.api.history.v1.IHistory[]> {
    const histories = [];
    let runId: string | undefined;
    do {
      const history = await this.#historian.workflow.getHandle(workflowId, runId).fetchHistory();
      histories.unshift(history);
      runId =
        history.events?.[0]?.workflowExecutionStartedEventAttributes?.continuedExecutionRunId || undefined;
    } while (runId);
    return histories;
  }

  /** The events of all executions of a workflow. */
  async history(workflowId: string): Promise<temporal.api.history.v1.IHistoryEvent[]> {
    return (await this.histories(workflowId)).flatMap((history) => history.events ?? []);
  }

  /** Replays every execution on this task queue, and throws if one does not take the path that it took live. */
  async replay(): Promise<void> {
    const { dataConverter, workerOptions: { workflowsPath } = {} } = this.#options;
    const listed = this.#historian.workflow.list({ query: `TaskQueue = '${this.taskQueue}'` });
    const { failures } = await replayAll(listed.intoHistories(), { dataConverter, workflowsPath });
    if (failures.length > 0) throw new Error(failures.join('\n'));
  }

  async stop(): Promise<void> {
    // Workers drain while the workflows are ended, and a closed provider frees the calls that they wait for.
    const drained = this.stopWorkers();
    await this.provider.stop();
    const query = `TaskQueue = '${this.taskQueue}' AND ExecutionStatus = 'Running'`;
    for await (const { workflowId } of this.client.workflow.list({ query }))
      await this.client.workflow
        .getHandle(workflowId)
        .terminate('The test is over.')
        .catch((error: unknown) => {
          if (!(error instanceof WorkflowNotFoundError)) throw error;
        });
    await drained;
    await Promise.all([this.#link.close(), this.#historian.connection.close()]);
  }
}
