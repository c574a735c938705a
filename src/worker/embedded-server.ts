import { fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { extname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf, SubagentsError } from '../core/errors.ts';
import { newestClaim } from './embedded/claims.ts';
import { findTemporal } from './embedded/find-temporal.ts';
import { takeLease, type Door, type EmbeddedServer } from './embedded/lease.ts';
import type { EmbeddedServerOptions } from './embedded/temporal-process.ts';

export type { EmbeddedServer, EmbeddedServerOptions };

const KEEPER = fileURLToPath(new URL(`./embedded/keeper${extname(import.meta.url)}`, import.meta.url));
const ATTEMPTS = 5;

/**
 * Starts a Temporal dev server on loopback, or joins the one that already runs on `dataDir`, whatever its options.
 * The server ends when the last process that uses it has called `stop` or has died.
 */
export async function startEmbeddedServer(options: EmbeddedServerOptions = {}): Promise<EmbeddedServer> {
  const dataDir = options.dataDir === undefined ? undefined : prepare(options.dataDir);
  // An attempt fails when it meets a server that is just ending, or loses the race to start one.
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const claim = dataDir === undefined ? undefined : newestClaim(dataDir);
    const server =
      (claim && (await takeLease(claim.door))) ?? (await startKeeper({ ...options, dataDir }, claim?.number));
    if (server) return server;
  }
  throw new SubagentsError(
    'unreachable',
    'The embedded Temporal server ended each time that it was started.',
  );
}

/** Synchronous, so that the server starts before its caller's imports take the event loop. */
function prepare(dataDir: string): string {
  try {
    // It holds whole conversations, so it is private, and stays out of a repository around it.
    const created = mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    if (created !== undefined) writeFileSync(join(dataDir, '.gitignore'), '*\n');
    return resolve(dataDir);
  } catch (error) {
    throw new SubagentsError('invalid_input', `Cannot keep data in ${dataDir}: ${messageOf(error)}`);
  }
}

async function startKeeper(
  options: EmbeddedServerOptions,
  deadClaim = 0,
): Promise<EmbeddedServer | undefined> {
  const orders = JSON.stringify({ ...options, executable: await findTemporal(), deadClaim });
  // Detached, so that Ctrl-C reaches only the command, which still needs the server to stop its agents.
  const keeper = fork(KEEPER, [orders], { detached: true, stdio: 'ignore', execArgv: [] });
  keeper.unref();
  try {
    const [answer] = (await Promise.race([once(keeper, 'message'), once(keeper, 'disconnect')])) as [
      (Door | { error: string })?,
    ];
    if (answer && 'error' in answer) throw new SubagentsError('unreachable', answer.error);
    return answer && (await takeLease(answer));
  } finally {
    if (keeper.connected) keeper.disconnect();
  }
}
