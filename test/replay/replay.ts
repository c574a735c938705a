import { globSync } from 'node:fs';
import { Worker, type ReplayHistoriesIterable, type ReplayWorkerOptions } from '@temporalio/worker';

/** Replays histories against the built workflows, and says which took another path than the recorded one. */
export async function replayAll(histories: ReplayHistoriesIterable, options: ReplayWorkerOptions = {}) {
  const [codePath = ''] = globSync(`${import.meta.dirname}/../../dist/workflow-bundle-*.js`);
  const failures: string[] = [];
  let count = 0;
  for await (const { workflowId, error } of Worker.runReplayHistories(
    options.workflowsPath ? options : { ...options, workflowBundle: { codePath } },
    histories,
  )) {
    count++;
    if (error) failures.push(`${workflowId} does not replay: ${error.message}`);
  }
  return { count, failures };
}
