import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ServerDetails } from './lease.ts';
import { freePort, LOOPBACK } from './ports.ts';

export interface EmbeddedServerOptions {
  /** The folder of its SQLite file. Without one, everything is lost when the server ends. */
  dataDir?: string;
  /** Whether to serve Temporal's Web UI. Default: false. */
  ui?: boolean;
  /** The port to use if it is free. Default: 7233 with a `dataDir`, and otherwise any. */
  port?: number;
  /** Leaves out the settings that make it fast, to behave like a server that someone else runs. */
  stock?: boolean;
}

export type TemporalOptions = EmbeddedServerOptions & { executable: string };

interface Ports {
  grpc: number;
  http: number;
  ui?: number;
}

const NAMESPACE = 'default';
const DEFAULT_PORT = 7233;
const RETENTION_SECONDS = 3650 * 24 * 3600;
const START_TIMEOUT = 60_000;
const ATTEMPTS = 3;
const FAST = [
  'system.enableActivityEagerExecution=true',
  'history.transferProcessorMaxPollRPS=1000',
  // By default only one query may wait behind a workflow task, and a client retries the others after seconds.
  'history.MaxBufferedQueryCount=100',
];

/** Runs the server until it exits or `signal` aborts. Throws if it never became ready. */
export async function runTemporal(
  options: TemporalOptions,
  signal: AbortSignal,
  onReady: (details: ServerDetails) => void,
): Promise<void> {
  const addressFile = options.dataDir === undefined ? undefined : join(options.dataDir, 'server.json');
  if (addressFile) await refuseOrphan(addressFile);
  let wanted = options.port ?? (addressFile ? DEFAULT_PORT : 0);
  // Another process can take a port between the probe and the server's own bind.
  for (let attempt = 1; !signal.aborted; attempt++, wanted = 0) {
    const ports = await choosePorts(wanted, options.ui);
    const server = spawn(options.executable, argumentsFor(options, ports), {
      env: environment(),
      stdio: ['ignore', 'ignore', 'pipe'],
      windowsHide: true,
    });
    let log = '';
    server.stderr.setEncoding('utf8').on('data', (text: string) => (log = (log + text).slice(-1000)));
    await once(server, 'spawn');
    const exited = once(server, 'close');
    const details: ServerDetails = {
      address: `${LOOPBACK}:${ports.grpc}`,
      namespace: NAMESPACE,
      uiUrl: ports.ui === undefined ? undefined : `http://${LOOPBACK}:${ports.ui}`,
      pid: server.pid!,
    };
    try {
      if (addressFile) writeFileSync(addressFile, JSON.stringify(details));
      if (await setRetention(server, ports.http, signal)) {
        onReady(details);
        if (!signal.aborted) await Promise.race([exited, once(signal, 'abort')]);
        return;
      }
    } finally {
      // SQLite is safe against a kill, and a graceful exit is slow.
      server.kill('SIGKILL');
      await exited;
      if (addressFile) rmSync(addressFile, { force: true });
    }
    if (attempt === ATTEMPTS) throw new Error(log.trim().split('\n').at(-1) || 'it exited without a word');
  }
}

/** An address file is left only if a keeper was killed outright, and then its server may live on. */
async function refuseOrphan(addressFile: string): Promise<void> {
  if (!existsSync(addressFile)) return;
  let orphan: ServerDetails;
  try {
    orphan = JSON.parse(readFileSync(addressFile, 'utf8')) as ServerDetails;
    process.kill(orphan.pid, 0);
  } catch {
    return;
  }
  const port = Number(orphan.address.split(':')[1]);
  if ((await freePort(port)) === port) return;
  throw new Error(
    `an earlier one (process ${orphan.pid}, at ${orphan.address}) still has the database open. End that process, or if it is not Temporal, delete ${addressFile}.`,
  );
}

async function choosePorts(wanted: number, ui = false): Promise<Ports> {
  const grpc = await freePort(wanted);
  return {
    grpc,
    http: await freePort(),
    ui: ui ? await freePort(grpc === wanted ? grpc + 1000 : 0) : undefined,
  };
}

function argumentsFor({ dataDir, stock }: TemporalOptions, ports: Ports): string[] {
  const settings = ['frontend.enableServerVersionCheck=false', ...(stock ? [] : FAST)];
  return [
    'server',
    'start-dev',
    `--ip=${LOOPBACK}`,
    `--port=${ports.grpc}`,
    `--http-port=${ports.http}`,
    '--log-level=error',
    ports.ui === undefined ? '--headless' : `--ui-port=${ports.ui}`,
    ...(dataDir === undefined
      ? []
      : [`--db-filename=${join(dataDir, 'temporal.db')}`, '--sqlite-pragma=journal_mode=WAL']),
    ...settings.map((setting) => `--dynamic-config-value=${setting}`),
  ];
}

/** Settings meant for another Temporal server must not reach this one. */
function environment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TEMPORAL_'));
  return { ...Object.fromEntries(inherited), TEMPORAL_VERSION_CHECK_DISABLED: '1' };
}

/** Tries until the server takes it, so it is also the test of readiness. False if the server exits first. */
async function setRetention(server: ChildProcess, httpPort: number, signal: AbortSignal): Promise<boolean> {
  const timeout = AbortSignal.timeout(START_TIMEOUT);
  while (server.exitCode === null && server.signalCode === null && !signal.aborted) {
    if (timeout.aborted) throw new Error(`it was not ready after ${START_TIMEOUT / 1000} seconds`);
    const response = await fetch(`http://${LOOPBACK}:${httpPort}/api/v1/namespaces/${NAMESPACE}/update`, {
      method: 'POST',
      body: JSON.stringify({ config: { workflowExecutionRetentionTtl: `${RETENTION_SECONDS}s` } }),
      signal: timeout,
    }).catch(() => undefined);
    if (response?.ok) return true;
    await sleep(20);
  }
  return false;
}
