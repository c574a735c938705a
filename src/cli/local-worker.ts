import { readFile, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { NativeConnection, type Worker } from '@temporalio/worker';
import { SubagentsError } from '../core/errors.ts';
import type { Config } from '../index.ts';
import { createWorker, loadCatalog } from '../worker/index.ts';
import { atExit } from './cleanup.ts';
import { configSource, loadConfig, type ConfigSource } from './config.ts';
import type { Flags } from './flags.ts';
import { READER } from './pollers.ts';
import type { Session } from './session.ts';
import { note } from './terminal/output.ts';

/** A config that has been checked, with what it was made from. */
export interface Setup {
  source: ConfigSource;
  config: Config;
  /** The agent of a new thread. */
  agent: string;
  maxMessageBytes: number;
}

export interface LocalWorker {
  worker: Worker;
  /** Settles when the worker has drained or failed. */
  ended: Promise<void>;
}

/** Finds every mistake that can be found before anything is started. `serving` means that no thread is to be started. */
export async function checkSetup(
  flags: Flags,
  { given, serving, callsModels }: { given?: Config; serving?: boolean; callsModels?: boolean } = {},
): Promise<Setup> {
  const source = given ? { cwd: process.cwd() } : configSource(flags);
  const config = given ?? (await loadConfig(source, { callsModels }));
  const own = Array.isArray(config.agents) ? (config.agents as NonNullable<Config['agents']>) : [];
  if (config.model === undefined && !config.agentsDir && !own.some((agent) => agent?.model !== undefined)) {
    throw noModel('No model is named.');
  }
  const catalog = await loadCatalog(config);
  try {
    // A long-lived worker logs these itself.
    if (!serving) catalog.warnings.forEach((warning) => note(warning));
    const agent =
      flags.agent ?? (own.some(({ name }) => name === 'lead') ? 'lead' : (own[0]?.name ?? 'lead'));
    if ((catalog.agent(agent).model ?? config.model) === undefined && !serving)
      throw noModel(`The agent ${agent} has no model.`);
    return { source, config, agent, maxMessageBytes: catalog.limits.maxMessageBytes };
  } finally {
    await catalog.close();
  }
}

function noModel(fault: string): SubagentsError {
  return new SubagentsError(
    'invalid_config',
    `${fault} Pass --model PROVIDER:ID (such as anthropic:claude-sonnet-4-5), set SUBAGENTS_MODEL, or give the config a model.`,
  );
}

const sourceFile = (dataDir: string, taskQueue: string): string =>
  join(dataDir, `queue.${encodeURIComponent(taskQueue)}.json`);

/** Tells a later `startReader` which config the queue's threads expect. */
export async function recordSource({ embedded }: Session, taskQueue: string, setup: Setup): Promise<void> {
  if (embedded) await writeFile(sourceFile(embedded.dataDir, taskQueue), JSON.stringify(setup.source));
}

export async function startWorker(session: Session, taskQueue: string, setup: Setup): Promise<LocalWorker> {
  await recordSource(session, taskQueue, setup);
  return start(session, { config: setup.config, taskQueue });
}

/**
 * Starts a worker that answers queries and calls no model. An interrupted thread may still hand it a budget
 * check or a `read` tool, so it takes the config of the queue's last worker, whatever this command's flags say.
 */
export async function startReader(session: Session, taskQueue: string, flags: Flags): Promise<LocalWorker> {
  const source = await readFile(sourceFile(session.embedded!.dataDir, taskQueue), 'utf8').then(
    (text) => JSON.parse(text) as ConfigSource,
    () => configSource(flags),
  );
  const config = await loadConfig(source, { callsModels: false }).catch(() =>
    loadConfig(configSource(flags), { callsModels: false }),
  );
  config.model ??= () => {
    throw noModel('No model is named.');
  };
  const identity = `${READER}${process.pid}@${hostname()}`;
  // `debugMode` runs workflows on this thread. A thread of their own would load the SDK a second time.
  return start(session, { config, taskQueue, identity, enableNonLocalActivities: false, debugMode: true });
}

async function start(
  { client, connectionOptions }: Session,
  options: Omit<Parameters<typeof createWorker>[0], 'connection'>,
): Promise<LocalWorker> {
  const connection = await NativeConnection.connect(connectionOptions);
  atExit(() => connection.close());
  const worker = await createWorker({ ...options, connection, namespace: client.options.namespace });
  const ended = worker.run();
  // Whoever waits for the worker's work reports its failure.
  const drained = ended.catch(() => {});
  atExit(() => {
    if (worker.getState() === 'RUNNING') worker.shutdown();
    return drained;
  });
  return { worker, ended };
}
