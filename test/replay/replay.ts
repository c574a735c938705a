import { globSync } from 'node:fs';
import { Worker, type ReplayHistoriesIterable } from '@temporalio/worker';

/** Replays histories against the built workflows, and says which took another path than the recorded one. */
export async function replayAll(histories: ReplayHistoriesIterable) {
  const [codePath = ''] = globSync(`${import.meta.dirname}/../../dist/workflow-bundle-*.js`);
  const failures: string[] = [];
  let count = 0;
  for await (const { workflowId, error } of Worker.runReplayHistories(
    { workflowBundle: { codePath } },
    histories,
  )) {
    count++;
    if (error) failures.push(`${workflowId} does not replay: ${error.message}`);
  }
  return { count, failures };
}
