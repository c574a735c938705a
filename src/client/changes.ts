import { setTimeout as pause } from 'node:timers/promises';
import { AWAIT_CHANGE, type Position } from '../core/views.ts';
import { hasCode, type Remote } from './remote.ts';

const REFUSED_PAUSE = 250;

/**
 * Resolves once a run has ended, the thread has settled or a signal was not taken since an answer was given.
 * `closed` means that nothing more will happen.
 *
 * It is an update, which costs nothing while it waits. Following the history would read every step's results.
 */
export async function awaitChange(
  remote: Remote,
  { runId, changes }: Pick<Position, 'runId' | 'changes'>,
  signal?: AbortSignal,
): Promise<'changed' | 'closed'> {
  const handle = remote.client.workflow.getHandle(remote.id, runId);
  const options = { signal, patient: true };
  try {
    // All who wait share one update, as Temporal lets only ten be in flight.
    const updateId = `change-${changes + 1}`;
    await remote.call(() => handle.executeUpdate(AWAIT_CHANGE, { args: [changes], updateId }), options);
    return 'changed';
  } catch {
    // An update fails when its execution closes, or on a server that takes none. That one is then polled.
    const status = await remote
      .call(async () => (await handle.describe()).status.name, options)
      .catch((error: unknown) => {
        // Retention has removed an execution that a later one may have continued.
        if (hasCode(error, 'unknown_thread')) return 'CONTINUED_AS_NEW';
        throw error;
      });
    if (status === 'RUNNING') await pause(REFUSED_PAUSE, undefined, { signal });
    return status === 'RUNNING' || status === 'CONTINUED_AS_NEW' ? 'changed' : 'closed';
  }
}
