import { text as readAll } from 'node:stream/consumers';
import { WorkflowNotFoundError } from '@temporalio/client';
import { AgentClient, checkMessage } from '../client/index.ts';
import { SubagentsError } from '../core/errors.ts';
import { workflowTypeProblem } from '../core/input-checks.ts';
import { badInput, budgetOf } from './arguments.ts';
import type { Flags } from './flags.ts';
import { taskQueueOf, type Session } from './session.ts';
import { note } from './terminal/output.ts';

export type Thread = ReturnType<AgentClient['thread']>;

export interface Target {
  id: string;
  exists: boolean;
  open: boolean;
  /** The queue that the thread is on, or will be. */
  taskQueue: string;
}

/** `writes` refuses all but threads. */
export async function locate(
  { client }: Session,
  id: string,
  flags: Flags,
  writes: boolean,
): Promise<Target> {
  try {
    const { taskQueue, status, type } = await client.workflow.getHandle(id).describe();
    const problem = writes && workflowTypeProblem(id, type, 'subagents send THREAD MESSAGE --child ID');
    if (problem) throw badInput(problem);
    return { id, exists: true, open: status.name === 'RUNNING', taskQueue };
  } catch (error) {
    if (!(error instanceof WorkflowNotFoundError)) throw error;
    return { id, exists: false, open: false, taskQueue: taskQueueOf(flags) };
  }
}

export function unknownThread(id: string): SubagentsError {
  return new SubagentsError('unknown_thread', `There is no thread "${id}". See subagents list.`);
}

export function threadAt(
  { client }: Session,
  { id, taskQueue }: Target,
  options?: Parameters<AgentClient['thread']>[1],
): Thread {
  return new AgentClient({ client, taskQueue }).thread(id, options);
}

/** A thread to send to, with the agent and the budget that the flags ask for. */
export async function threadToWrite(
  session: Session,
  target: Target,
  flags: Flags,
  agent = flags.agent,
): Promise<Thread> {
  const [budget, extra] = [budgetOf(flags, 'budget'), budgetOf(flags, 'add-budget')];
  if (!target.open) {
    if (extra)
      throw badInput(`There is no open thread "${target.id}" to add to. A new thread takes --budget.`);
    return threadAt(session, target, { agent, budget });
  }
  if (budget) note(`Thread ${target.id} keeps the budget that it has. --add-budget adds to it.`);
  const thread = threadAt(session, target, { agent: flags.agent });
  if (extra) await thread.addBudget(extra);
  return thread;
}

/** The checked text of a task or message. */
export async function readMessage(argument: string): Promise<string> {
  const message = argument === '-' ? await readAll(process.stdin) : argument;
  checkMessage(message);
  return message;
}
