import { condition, upsertSearchAttributes, workflowInfo } from '@temporalio/workflow';

/**
 * Makes a worker start again from history if it has shown the workflow events too early.
 *
 * To answer a query, the SDK replays the history to its very end, with any events that still wait for their
 * workflow task. It gives them the previous task's clock, and sends their commands with the task to come. A later
 * replay sees those events with another clock and in another batch, so it may take another path, and stick.
 *
 * Throwing would make a terminated workflow unable to answer queries. A command that the server refuses fails only
 * the task to come, which then runs again on a fresh replay.
 */
export function guardAgainstEarlyEvents(): void {
  let last = workflowInfo();
  // A condition is checked after each batch of events. Only the start of a task tells the history's size.
  const cameEarly = (): boolean => {
    const previous = last;
    last = workflowInfo();
    const { historyLength, historySize } = last;
    return historyLength > previous.historyLength && historySize > 0 && historySize === previous.historySize;
  };
  void condition(cameEarly).then(() => upsertSearchAttributes({ HarmlessRetryAfterEarlyQuery: [true] }));
}
