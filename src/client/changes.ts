import { setTimeout as pause } from 'node:timers/promises';
import { AWAIT_CHANGE, type Position } from '../core/views.ts';
import { goesOn } from '../core/workflow-status.ts';
import { hasCode, type Remote } from './remote.ts';

const POLL = 250;

/**
 * Resolves once a run has ended, the thread has settled or a signal was not taken since an answer was given.
 * `closed` means that nothing more will happen in that execution, and that none continues it.
 *
 * It is an update, which costs nothing while it waits. Following the history would read every step's results.
 */
export async function awaitChange(
  remote: Remote,
  { runId, changes }: Pick<Position, 'runId' | 'changes'>,
  signal?: AbortSignal,
): Promise<'changed' | 'closed'> {
  const handle = remote.client.workflow.getHandle(remote.id, runId);
  // All who wait share one update, as Temporal lets only ten be in flight.
  const update = { args: [changes] as [number], updateId: `change-${changes + 1}` };
  const reached = await remote
    .call(() => handle.executeUpdate<number, [number]>(AWAIT_CHANGE, update), { signal })
    .catch(() => changes);
  if (reached > changes) return 'changed';

  // An update fails when its execution closes. If the server refused it instead, the thread is polled.
  const status = await remote
    .call(async () => (await handle.describe()).status, { signal, patient: true })
    .catch((error: unknown) => {
      if (!hasCode(error, 'unknown_thread')) throw error;
    });
  if (status && !goesOn(status)) return 'closed';
  if (status?.name !== 'CONTINUED_AS_NEW') await pause(POLL, undefined, { signal });
  return 'changed';
}
