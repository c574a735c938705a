import { CancellationScope, condition, defineUpdate, setHandler } from '@temporalio/workflow';
import { AWAIT_CHANGE } from '../core/views.ts';
import type { Agent } from './agent.ts';

/** Lets a client wait, with no polling, until it is worth asking again for a reply. The update changes nothing. */
export function announceChanges(current: () => Agent | undefined): void {
  const count = (): number | undefined => current()?.state.counters.changes;
  async function differing(seen: unknown): Promise<number | undefined> {
    // Any input but the present count ends it at once, so that a wrong one holds none of Temporal's ten places.
    await condition(() => count() !== undefined && count() !== seen);
    return count();
  }
  setHandler(
    defineUpdate<number | undefined, [unknown]>(AWAIT_CHANGE),
    (seen) => CancellationScope.nonCancellable(() => differing(seen)),
    {
      description: 'How a client waits for a reply. It changes nothing.',
      // The client then asks the next execution.
      unfinishedPolicy: 'ABANDON',
    },
  );
}
