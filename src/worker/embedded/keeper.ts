// A small process that owns one Temporal server, and ends it when its last lease ends.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { messageOf } from '../../core/errors.ts';
import { outbid } from './claims.ts';
import type { Door, Greeting } from './lease.ts';
import { LOOPBACK } from './ports.ts';
import { runTemporal, type TemporalOptions } from './temporal-process.ts';

const orders = JSON.parse(process.argv[2]!) as TemporalOptions & { deadClaim: number };
const token = randomUUID();
const leases = new Set<Socket>();
const greeting = Promise.withResolvers<Greeting>();
const ending = new AbortController();

function endIfUnused(): void {
  if (leases.size === 0 && !process.connected) ending.abort();
}

function grantLease(socket: Socket): void {
  socket.on('error', () => {}).write(`${token}\n`);
  // One who comes too late is kept waiting until this process exits, and the database is free.
  if (ending.signal.aborted) return;
  leases.add(socket);
  void greeting.promise.then((answer) => socket.write(`${JSON.stringify(answer)}\n`));
  const release = () => {
    leases.delete(socket);
    endIfUnused();
    if (!ending.signal.aborted) socket.destroy();
  };
  socket.on('end', release).on('close', release).resume();
}

process.on('disconnect', endIfUnused);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => ending.abort());

const listener = createServer({ allowHalfOpen: true }, grantLease).listen(0, LOOPBACK);
await once(listener, 'listening');
const door: Door = { port: (listener.address() as AddressInfo).port, token };
const tellStarter = (answer: Door | { error: string }) => process.send?.(answer, () => {});

try {
  if (orders.dataDir === undefined || outbid(orders.dataDir, orders.deadClaim, door)) {
    tellStarter(door);
    endIfUnused();
    await runTemporal(orders, ending.signal, greeting.resolve);
  }
} catch (cause) {
  const error = `The embedded Temporal server did not start: ${messageOf(cause)}`;
  tellStarter({ error });
  greeting.resolve({ error });
  if (!ending.signal.aborted) await once(ending.signal, 'abort');
}
process.exit();
