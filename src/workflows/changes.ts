import { CancellationScope, condition, defineUpdate, setHandler } from '@temporalio/workflow';
import { AWAIT_CHANGE } from '../core/views.ts';
import type { Agent } from './agent.ts';

/** Lets a client wait, with no polling, until it is worth asking again for a reply. The update changes nothing. */
export function announceChanges(current: () => Agent | undefined): void {
  setHandler(
    defineUpdate<void, [number]>(AWAIT_CHANGE),
    (seen) =>
      CancellationScope.nonCancellable(() =>
        condition(() => (current()?.state.counters.changes ?? 0) > seen),
      ),
    {
      description: 'How a client waits for a reply. It changes nothing.',
      // The client then asks the next execution.
      unfinishedPolicy: 'ABANDON',
    },
  );
}
