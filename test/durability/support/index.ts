import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import proto from '@temporalio/proto';
import { onCleanup, until, type App, type Thread } from '../../support/harness.ts';
import { WorkerProcess, type WorkerSettings } from './worker-process.ts';

export * from './effects.ts';

export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'subagents-'));
  onCleanup(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export const effectsFile = (): string => join(temporaryFolder(), 'effects.jsonl');

/** Starts a worker for the app in a process of its own. */
export async function startProcess(
  { server, taskQueue, provider }: App,
  settings: Omit<WorkerSettings, 'address' | 'namespace' | 'taskQueue' | 'providerUrl'>,
): Promise<WorkerProcess> {
  const { address, namespace } = server;
  const worker = new WorkerProcess({ address, namespace, taskQueue, providerUrl: provider.url, ...settings });
  onCleanup(() => worker.kill());
  await worker.ready;
  return worker;
}

export const describeWorkflow = (app: App, id: string) => app.client.workflow.getHandle(id).describe();

export const closed = (app: App, id: string) =>
  until(async () => !['RUNNING', 'CONTINUED_AS_NEW'].includes((await describeWorkflow(app, id)).status.name));

/** Grows a workflow's history with signals that change nothing, until it continues as new. */
export async function forceRollover(app: App, id: string): Promise<void> {
  const { runId } = await describeWorkflow(app, id);
  const filler = () => app.client.workflow.getHandle(id).signal('approvals', {});
  await until(async () => {
    await Promise.all([filler(), filler(), filler(), filler()]);
    return (await describeWorkflow(app, id)).runId !== runId;
  });
}

export const childIds = async (thread: Thread) => (await thread.status()).children.map((child) => child.id);

export const occurrences = (text: string, part: string): number => text.split(part).length - 1;

export const {
  WORKFLOW_TASK_FAILED_CAUSE_FORCE_CLOSE_COMMAND: FLOODED,
  WORKFLOW_TASK_FAILED_CAUSE_UNHANDLED_COMMAND: LATE_SIGNAL,
} = proto.temporal.api.enums.v1.WorkflowTaskFailedCause;

/**
 * Why workflow tasks failed. One that merely ran again does not count: for a signal that came as it closed, or for
 * a query that overtook its events.
 */
export async function failedTasks(app: App, id: string, { except = LATE_SIGNAL } = {}): Promise<string[]> {
  return (await app.history(id))
    .flatMap((event) => event.workflowTaskFailedEventAttributes ?? [])
    .filter(({ cause }) => cause !== except && cause !== LATE_SIGNAL)
    .filter(({ failure }) => !failure?.message?.includes('HarmlessRetryAfterEarlyQuery'))
    .map(({ cause, failure }) => `${cause}: ${failure?.message}`);
}
