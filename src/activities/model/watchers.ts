import { Context } from '@temporalio/activity';
import { ask } from '../../core/views.ts';
import { callerExecution, type Host } from '../host.ts';

/**
 * Tells whether somebody reads the text of this call. Only the worker that runs a workflow hears of its watchers,
 * so a `remote` call takes a thread to be watched, and for a child asks once: Temporal Cloud bills queries too.
 */
export function watcherCheck({ watched }: Host, threadId: string): (remote: boolean) => boolean {
  const { workflowId, runId } = callerExecution();
  const context = Context.current();
  let asked = false;
  let answer = workflowId === threadId;
  async function askWorkflow(): Promise<void> {
    const handle = context.client.workflow.getHandle(workflowId, runId);
    answer = await ask(handle, 'watched', undefined, () => context.sleep(50));
  }
  return (remote) => {
    if (watched.has(workflowId)) return true;
    if (remote && !answer && !asked) {
      asked = true;
      // Without an answer, the text still goes out with the heartbeats that are due anyway.
      askWorkflow().catch(() => {});
    }
    return remote && answer;
  };
}
