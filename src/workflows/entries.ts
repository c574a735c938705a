import { workflowInfo } from '@temporalio/workflow';
import type * as z from 'zod/mini';
import { isChildId, threadPath } from '../core/ids.ts';
import { contextProblem, taskProblem, threadIdProblem } from '../core/input-checks.ts';
import { firstMessage } from '../core/prompts/frame.ts';
import type { Result } from '../core/result.ts';
import { inputs, parse, type RunAgentInput, type RunAgentsInput, type ThreadInput } from '../core/signals.ts';
import { newState, type AgentState, type Batch } from '../core/state.ts';
import { formatNumber } from '../core/text.ts';
import { Agent } from './agent.ts';
import { maxTasks, newBatch, runBatch } from './batch.ts';
import type { ChildInput } from './child-start.ts';
import { createChild } from './follow-up.ts';
import { check, live, refuse } from './lifecycle.ts';
import { runLoop } from './loop.ts';
import { react } from './react.ts';

function read<T>(schema: z.ZodMiniType<T>, input: unknown): T {
  const parsed = parse(schema, input ?? {});
  return 'value' in parsed
    ? parsed.value
    : refuse('invalid_input', `The workflow's input is malformed: ${parsed.problem}.`);
}

function rootState(
  role: AgentState['role'],
  { agent = 'lead', budget, context = {} }: ThreadInput,
): AgentState {
  const { workflowId, firstExecutionRunId } = workflowInfo();
  check(threadIdProblem(workflowId) ?? contextProblem(context));
  if (isChildId(workflowId)) check('This id belongs to a sub-agent. Write to it through its thread.');
  const path = threadPath(workflowId, firstExecutionRunId);
  return newState({ role, agent, budget, context, threadId: workflowId, path, depth: 0, assignment: 1 });
}

async function runToResult(agent: Agent): Promise<Result> {
  await runLoop(agent);
  return agent.state.results.at(-1)?.result as Result;
}

/** A long-lived root agent. It takes messages as signals, and completes only when it is closed. */
export function agentThread(input?: ThreadInput): Promise<Result | undefined> {
  return live(
    input,
    (given) => new Agent(rootState('thread', read(inputs.thread, given)), react),
    runToResult,
  );
}

/** One assignment of a child. Only a parent starts it. */
export function subagent(input: ChildInput): Promise<Result> {
  return live(input, createChild, runToResult);
}

/** Runs one agent on one task, with any children that it spawns. */
export function runAgent(input: RunAgentInput): Promise<Result> {
  const create = (given: RunAgentInput): Agent => {
    const { task, handoff, ...opening } = read(inputs.runAgent, given);
    const text = firstMessage({ task, handoff }).toWellFormed();
    return new Agent({ ...rootState('task', opening), task: text, inbox: [{ from: 'human', text }] }, react);
  };
  return live(input, create, runToResult, (given, limits) => check(taskProblem(given, limits.maxTaskBytes)));
}

/** Runs many tasks from one pool, and gives a result for each, in order. */
export function runAgents(input: RunAgentsInput): Promise<Result[]> {
  const create = (given: RunAgentsInput): Agent => {
    const parsed = read(inputs.runAgents, given);
    const state = rootState('batch', { ...parsed, agent: 'batch' });
    const batch = newBatch(parsed, state.path);
    if (batch.room < 0)
      check(`There are too many tasks: the limit is ${formatNumber(maxTasks(batch))}. Split the batch.`);
    return new Agent({ ...state, batch }, react);
  };
  return live(
    input,
    create,
    (agent) => runBatch(agent, agent.state.batch as Batch),
    ({ tasks }, limits) => {
      for (const [index, task] of tasks.entries())
        check(taskProblem(task, limits.maxTaskBytes), `tasks[${index}]: `);
    },
  );
}
