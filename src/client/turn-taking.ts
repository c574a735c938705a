import type { Client } from '@temporalio/client';

const queues = new WeakMap<Client, Map<string, Promise<unknown>>>();

/**
 * Makes one client's queries to one workflow one at a time. A stock server holds only one behind a workflow
 * task and refuses the rest, which the SDK then retries after more than a second.
 */
export function inTurn<T>(client: Client, workflowId: string, query: () => Promise<T>): Promise<T> {
  const queue = queues.get(client) ?? new Map<string, Promise<unknown>>();
  queues.set(client, queue);
  const answer = (queue.get(workflowId) ?? Promise.resolve()).then(query);
  const leave = (): void => {
    if (queue.get(workflowId) === last) queue.delete(workflowId);
  };
  const last = answer.then(leave, leave);
  queue.set(workflowId, last);
  return answer;
}
