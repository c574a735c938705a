import { setTimeout as sleep } from 'node:timers/promises';
import { Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';

/** A connection as users have it, but one that can be closed at any time: the SDK's retry throws on a closed one. */
export function connect(address: string) {
  const usual = defaultGrpcRetryOptions();
  let closing = false;
  let lastRetry = 0;
  const retries = makeGrpcRetryInterceptor({
    retryableDecider: (attempt, status) => !closing && usual.retryableDecider(attempt, status),
    delayFunction(attempt, status) {
      const delay = usual.delayFunction(attempt, status);
      lastRetry = Math.max(lastRetry, performance.now() + delay);
      return delay;
    },
  });
  const connection = Connection.lazy({ address, interceptors: [retries] });
  async function close(): Promise<void> {
    closing = true;
    await sleep(Math.max(0, lastRetry - performance.now()) + 2);
    await connection.close();
  }
  return { connection, close };
}
