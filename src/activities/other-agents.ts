import { ApplicationFailure, Context } from '@temporalio/activity';
import { QueryNotRegisteredError, WorkflowNotFoundError } from '@temporalio/client';
import type { Activities, Death, Salvage, WatchInput } from '../core/activity-types.ts';
import type { Page } from '../core/pages.ts';
import { ask } from '../core/views.ts';
import { goesOn } from '../core/workflow-status.ts';
import { callerExecution } from './host.ts';

/** How a workflow ended, or undefined if it runs. A later thread with the same id is not the same parent. */
async function deathOf(id: string, firstRunId?: string): Promise<Death | undefined> {
  try {
    const { status, raw } = await Context.current().client.workflow.getHandle(id).describe();
    const first = raw.workflowExecutionInfo?.firstRunId;
    if (firstRunId && first && first !== firstRunId)
      return { id, cause: 'Its id now belongs to another workflow.' };
    if (goesOn(status)) return undefined;
    return { id, cause: `Its workflow ended: ${status.name.toLowerCase().replace('_', ' ')}` };
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return { id, cause: 'Its workflow no longer exists.' };
    throw error;
  }
}

export async function watchAgents({ parent, children }: WatchInput): Promise<Death[]> {
  const checks = await Promise.all([
    parent && deathOf(parent.id, parent.firstRunId),
    ...children.map((id) => deathOf(id)),
  ]);
  const deaths = checks.filter((death) => death !== undefined);
  if (deaths.length > 0) return deaths;
  throw ApplicationFailure.create({
    message: 'All are alive. This is checked again later.',
    type: 'AllAlive',
    category: 'BENIGN',
  });
}

const NOT_READY = new Error('The agent has not loaded its state.');

export async function salvageAgent({ id }: { id: string }): Promise<Salvage | null> {
  try {
    return await ask(Context.current().client.workflow.getHandle(id), 'salvage', undefined, () =>
      Promise.reject(NOT_READY),
    );
  } catch (error) {
    const neverRan = /closed before WorkflowTaskStarted/i.test(String((error as Error).cause));
    if (
      error === NOT_READY ||
      neverRan ||
      error instanceof WorkflowNotFoundError ||
      error instanceof QueryNotRegisteredError
    )
      return null;
    throw error;
  }
}

export const pullState: Activities['pullState'] = async ({ runId, page }) => {
  const handle = Context.current().client.workflow.getHandle(callerExecution().workflowId, runId);
  try {
    return await handle.query<Page<unknown> | null, unknown[]>('state', null, page ?? null);
  } catch (error) {
    if (error instanceof WorkflowNotFoundError) return null;
    throw error;
  }
};
