import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { SubagentsError } from '../../core/errors.ts';
import { LOOPBACK } from './ports.ts';

// A lease is an open connection to the keeper, so the system ends it however its holder dies.
// The keeper writes two lines: its token at once, and a `Greeting` when the server is ready.

/** Where a keeper listens. The token tells it from a stranger that has its port now. */
export interface Door {
  port: number;
  token: string;
}

export interface ServerDetails {
  address: string;
  namespace: string;
  uiUrl?: string;
  /** The id of the `temporal` process. */
  pid: number;
}

export type Greeting = ServerDetails | { error: string };

export interface EmbeddedServer extends ServerDetails {
  /** Resolves after `stop`, or if the server dies. */
  ended: Promise<void>;
  /** Gives up this use of the server. For the last user, it resolves once the server has exited. */
  stop(): Promise<void>;
}

const TOKEN_TIMEOUT = 10_000;

/** Resolves to nothing if no keeper is behind the door, or its server is ending. */
export async function takeLease(door: Door | undefined): Promise<EmbeddedServer | undefined> {
  if (!door) return undefined;
  const socket = connect(door.port, LOOPBACK).setTimeout(TOKEN_TIMEOUT, () => socket.destroy());
  const ended = new Promise<void>((resolve) => socket.on('error', () => {}).on('close', () => resolve()));
  const lines = createInterface(socket)
    .on('error', () => {})
    [Symbol.asyncIterator]();
  const nextLine = async () =>
    (await Promise.race([lines.next().catch(() => {}), ended]))?.value as string | undefined;

  const isKeeper = (await nextLine()) === door.token;
  socket.setTimeout(0);
  const line = isKeeper ? await nextLine() : undefined;
  const greeting = line === undefined ? undefined : (JSON.parse(line) as Greeting);
  if (!greeting || 'error' in greeting) {
    socket.destroy();
    if (greeting) throw new SubagentsError('unreachable', greeting.error);
    return undefined;
  }
  socket.unref();
  return {
    ...greeting,
    ended,
    stop() {
      socket.ref().end();
      return ended;
    },
  };
}
