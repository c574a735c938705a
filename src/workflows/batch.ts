import { childId } from '../core/ids.ts';
import { MIB } from '../core/limits.ts';
import { unfunded } from '../core/prompts/tool-results.ts';
import type { Result } from '../core/result.ts';
import { bareResult } from '../core/results.ts';
import type { RunAgentsInput } from '../core/signals.ts';
import { liveChildren, unitOf } from '../core/state-queries.ts';
import type { Batch } from '../core/state.ts';
import { byteLength, jsonBytes, startOf } from '../core/text.ts';
import { formatAmount } from '../core/usage.ts';
import type { Agent } from './agent.ts';
import { addChild, termsFor } from './children.ts';
import { awaitWindUp } from './ending.ts';
import { waitUntil } from './rollover.ts';
import { openRun } from './runs.ts';

const DEFAULT_CONCURRENCY = 8;
const RESULTS_BYTES = 1.8 * MIB;
const ABRIDGED_BYTES = 620;

/** `room` is negative if even the abridged results would not fit one payload. */
export function newBatch({ tasks, concurrency = DEFAULT_CONCURRENCY }: RunAgentsInput, path: string): Batch {
  const allowance = ABRIDGED_BYTES + byteLength(path);
  return {
    queue: tasks,
    concurrency,
    results: tasks.map(() => null),
    allowance,
    room: RESULTS_BYTES - tasks.length * allowance,
  };
}

export function maxTasks({ allowance }: Batch): number {
  return Math.floor(RESULTS_BYTES / allowance);
}

function abridge({ output: _output, error, report, work, ...rest }: Result): Result {
  const start = (text: string): string => startOf(text.trim(), 90, jsonBytes);
  return {
    ...rest,
    ...(error && { error: start(error) }),
    report: start(report),
    work: { ...work, read: [], written: [] },
    abridged: true,
  };
}

/** A task's number is the end of its child's id. The whole of an abridged result stays in that child. */
export function keepBatchResult({ state }: Agent, batch: Batch, result: Result): void {
  const kept = jsonBytes(result) - batch.allowance <= batch.room ? result : abridge(result);
  batch.room -= jsonBytes(kept) - batch.allowance;
  batch.results[Number(result.id.slice(result.id.lastIndexOf('-') + 1)) - 1] = kept;
  state.children = state.children.filter((child) => child.id !== result.id);
}

function skipTask(
  agent: Agent,
  batch: Batch,
  reason: 'budget' | 'cancelled' | 'internal_error',
  why: string,
): void {
  const { state } = agent;
  const task = batch.queue.shift();
  if (!task) return;
  const id = childId(state.path, task.agent, ++state.counters.children);
  keepBatchResult(agent, batch, bareResult({ id, ...task }, reason, `It did not start. ${why}`));
}

/** Takes the next task from the queue, if it can be funded without starving those that run. True if it did. */
export function admitTask(agent: Agent): boolean {
  const { state, ledger } = agent;
  const { batch } = state;
  const task = batch?.queue[0];
  if (!batch || !task || !state.run || state.run.ending) return false;
  const live = liveChildren(state).length;
  if (live >= batch.concurrency || agent.slots.free < 1 || state.ledger.accounts.some(({ ask }) => ask))
    return false;

  const terms = termsFor(agent, task.agent, task.task + (task.handoff ?? ''));
  if (typeof terms === 'string') skipTask(agent, batch, 'internal_error', terms);
  else if (live > 0 && ledger.free < Math.min(terms.want, terms.ceiling ?? Infinity)) return false;
  else if (ledger.free < terms.need)
    skipTask(agent, batch, 'budget', unfunded(formatAmount(terms.need, unitOf(state))));
  else {
    const child = addChild(agent, task, 'background');
    if (typeof child === 'string') skipTask(agent, batch, 'budget', child);
    else batch.queue.shift();
  }
  return true;
}

/** A batch has no model: `react` admits its tasks, and this only waits for them. */
export async function runBatch(agent: Agent, batch: Batch): Promise<Result[]> {
  const { state } = agent;
  const run = state.run ?? openRun(agent);
  agent.react();
  await waitUntil(
    agent,
    () => !!run.ending || (batch.queue.length === 0 && liveChildren(state).length === 0),
  );
  while (run.ending && !(await awaitWindUp(agent, run, run.ending))) agent.react();

  while (batch.queue.length > 0) skipTask(agent, batch, 'cancelled', 'The batch was stopped.');
  for (const child of liveChildren(state))
    keepBatchResult(agent, batch, bareResult(child, 'cancelled', 'It did not report in time.'));
  Object.assign(state, { run: undefined, done: true });
  return batch.results.filter((result) => result !== null);
}
