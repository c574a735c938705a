import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Client } from '@temporalio/client';
import { loadClientConnectConfig, type ClientConnectConfig } from '@temporalio/envconfig';
import { messageOf, SubagentsError } from '../core/errors.ts';
import { DEFAULT_TASK_QUEUE } from '../core/limits.ts';
import { startEmbeddedServer, type EmbeddedServer } from '../worker/embedded-server.ts';
import { badInput } from './arguments.ts';
import { atExit } from './cleanup.ts';
import type { Flags } from './flags.ts';

/** A command's connection to Temporal. */
export interface Session {
  client: Client;
  connectionOptions: ClientConnectConfig['connectionOptions'];
  embedded?: EmbeddedServer & { dataDir: string };
}

const CONNECT_TIMEOUT = 4_000;

const dataDirOf = (flags: Flags): string => resolve(flags['data-dir'] ?? '.subagents');
export const taskQueueOf = (flags: Flags): string => flags['task-queue'] ?? DEFAULT_TASK_QUEUE;

/** The server that the flags, Temporal's variables or its profile name, if they do. */
function namedServer(flags: Flags): ClientConnectConfig | undefined {
  const { namespace, connectionOptions } = loadClientConnectConfig();
  const address = flags.address ?? connectionOptions.address;
  return address ? { namespace, connectionOptions: { ...connectionOptions, address } } : undefined;
}

/** Whether the command would start an embedded server with nothing in it. */
export function hasNoData(flags: Flags): boolean {
  return !namedServer(flags) && !existsSync(join(dataDirOf(flags), 'temporal.db'));
}

/** Whether the command would start the embedded server, which then has no worker. */
export function startsServer(flags: Flags): boolean {
  return !namedServer(flags) && !existsSync(join(dataDirOf(flags), 'server.json'));
}

export async function openSession(flags: Flags): Promise<Session> {
  const named = namedServer(flags);
  if (named && !/^[^\s/]+$/.test(named.connectionOptions.address!)) {
    throw badInput(`Temporal's address must be HOST:PORT, not "${named.connectionOptions.address}".`);
  }
  const [embedded, { Client, Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor }] =
    await Promise.all([named ? undefined : startEmbedded(dataDirOf(flags)), import('@temporalio/client')]);
  const { namespace, connectionOptions } = named ?? {
    namespace: embedded!.namespace,
    connectionOptions: { address: embedded!.address },
  };
  // A stock server refuses a second query during a workflow task. The SDK would wait over a second to ask again.
  const retries = makeGrpcRetryInterceptor(
    defaultGrpcRetryOptions({ initialIntervalMs: () => 50, maxAttempts: 14 }),
  );
  const connection = await Connection.connect({
    ...connectionOptions,
    connectTimeout: CONNECT_TIMEOUT,
    interceptors: [retries],
  }).catch((cause: unknown) => {
    const message = `Cannot reach Temporal at ${connectionOptions.address}: ${messageOf(cause)}`;
    throw new SubagentsError('unreachable', message, { cause });
  });
  atExit(() => connection.close());
  return { client: new Client({ connection, namespace }), connectionOptions, embedded };
}

async function startEmbedded(dataDir: string): Promise<Session['embedded']> {
  const server = await startEmbeddedServer({ dataDir, ui: true });
  let stopping = false;
  atExit(() => {
    stopping = true;
    return server.stop();
  });
  void server.ended.then(() => {
    if (stopping) return;
    // Every call would now retry for a long time, and a drain could not finish.
    process.stderr.write(`subagents: The embedded Temporal server ended. Its data is safe in ${dataDir}.\n`);
    process.exit(1);
  });
  return { ...server, dataDir };
}
