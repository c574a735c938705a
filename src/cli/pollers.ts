import { hostname } from 'node:os';
import type { Session } from './session.ts';

/** Starts the identity of a worker that only answers queries. */
export const READER = 'reader-';

const WORKFLOW_TASKS = 1;

/** Whether another process does the work of this queue. */
export async function hasWorker({ client, embedded }: Session, taskQueue: string): Promise<boolean> {
  const { pollers } = await client.workflowService.describeTaskQueue({
    namespace: client.options.namespace,
    taskQueue: { name: taskQueue },
    taskQueueType: WORKFLOW_TASKS,
  });
  return pollers.some(({ identity }) => {
    if (identity?.startsWith(READER)) return false;
    // Temporal lists a worker for minutes after its death. One on this machine can be checked.
    const [, pid, host] = /^(\d+)@(.+)$/.exec(identity ?? '') ?? [];
    return !embedded || host !== hostname() || (Number(pid) !== process.pid && isAlive(Number(pid)));
  });
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}
