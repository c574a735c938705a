import { randomUUID } from 'node:crypto';
import { Client, Connection } from '@temporalio/client';
import { IllegalStateError } from '@temporalio/common';
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { AgentClient } from '../client/index.ts';
import type { Json } from '../core/json.ts';
import type { Budget, Config, Result } from '../index.ts';
import { createWorker, startEmbeddedServer } from '../worker/index.ts';
import { settle, type Approve } from './settle.ts';
import type { ScriptedModel } from './scripted-model.ts';

export interface TestEnvironmentOptions<C extends Config> {
  config: C;
  /** Takes the place of every model in the config. */
  model: ScriptedModel;
  /** A server that many tests share. Default: a new embedded one, in memory. */
  server?: { address: string; namespace: string };
}

type AgentName<C extends Config> = NonNullable<Parameters<AgentClient<C>['thread']>[1]>['agent'] & string;

export interface RunOptions {
  budget?: Budget;
  context?: Record<string, Json>;
  /** Answers each approval. Without it, a call that needs one fails the run. */
  approve?: Approve;
}

export interface TestEnvironment<C extends Config = Config> extends AsyncDisposable {
  agents: AgentClient<C>;
  client: Client;
  taskQueue: string;
  /** Sends a message to a new thread and returns its settled result. Throws if the model left its script. */
  run(agent: AgentName<C>, message: string, options?: RunOptions): Promise<Result>;
  /** Stops what was started. Then throws if the model left its script or did not finish it. */
  stop(): Promise<void>;
}

/** So that an agent with a budget in dollars runs unchanged. */
const SCRIPTED_PRICE = { input: 3, output: 15 };

function withModel(config: Config, model: ScriptedModel): Config {
  return {
    ...config,
    model,
    agents: config.agents?.map((agent) => ({ ...agent, model })),
    // Left out if the config has none, as only then does `haiku` in an agent file mean the default model.
    models: config.models && Object.fromEntries(Object.keys(config.models).map((name) => [name, model])),
    prices: { [model.modelId]: SCRIPTED_PRICE, ...config.prices },
  };
}

/** A process has one Temporal runtime. One that the user has set up is left as it is. */
function quietenLogs(): void {
  // Between two workers the SDK drops its runtime and keeps only the options, which `install` would replace.
  if (Object.keys(Runtime.defaultOptions).length > 0) return;
  try {
    Runtime.install({ logger: new DefaultLogger('WARN'), shutdownSignals: [] });
  } catch (error) {
    if (!(error instanceof IllegalStateError)) throw error;
  }
}

/** Starts a real Temporal server, a worker and a client, on a task queue of their own. */
export async function createTestEnvironment<C extends Config>(
  options: TestEnvironmentOptions<C>,
): Promise<TestEnvironment<C>> {
  const { config, model } = options;
  const taskQueue = `test-${randomUUID()}`;
  const cleanups: (() => Promise<unknown>)[] = [];
  async function release(): Promise<void> {
    try {
      await cleanups.pop()?.();
    } finally {
      if (cleanups.length > 0) await release();
    }
  }

  try {
    quietenLogs();
    const embedded = options.server ? undefined : await startEmbeddedServer({ ui: false });
    if (embedded) cleanups.push(() => embedded.stop());
    const { address, namespace } = embedded ?? options.server!;

    const connection = await NativeConnection.connect({ address });
    cleanups.push(() => connection.close());
    const client = new Client({ connection: Connection.lazy({ address }), namespace });
    cleanups.push(() => client.connection.close());

    const worker = await createWorker({
      config: withModel(config, model),
      connection,
      namespace,
      taskQueue,
      shutdownGraceTime: 0,
    });
    const running = worker.run();
    cleanups.push(() => {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      return running;
    });

    const agents = new AgentClient<C>({ client, taskQueue });
    const stop = async () => {
      await release();
      model.assertDone();
    };
    return {
      agents,
      client,
      taskQueue,
      async run(agent, message, { approve, ...threadOptions } = {}) {
        const thread = agents.thread(`test-${randomUUID()}`, { ...threadOptions, agent });
        await thread.send(message);
        const result = await settle(thread, approve);
        model.assertExpected();
        return result;
      },
      stop,
      [Symbol.asyncDispose]: stop,
    };
  } catch (error) {
    await release();
    throw error;
  }
}
