import { condition, continueAsNew, sleep, workflowInfo } from '@temporalio/workflow';
import { trimmed } from '../core/carry.ts';
import { KIB, MIB } from '../core/limits.ts';
import { readPages, type Page } from '../core/pages.ts';
import { VERSION } from '../core/signals.ts';
import type { AgentState } from '../core/state.ts';
import { jsonBytes } from '../core/text.ts';
import { activity } from './activities.ts';
import type { Agent } from './agent.ts';

/** The input of an execution that continues another: the state, or where to pull it from. */
export interface Carried {
  version: typeof VERSION;
  carried: { state: AgentState } | { runId: string };
}

const INLINE_BYTES = 500 * KIB;
/** How many bytes an execution's history may grow by. */
const GROWTH = { least: 4 * MIB, most: 10 * MIB };

/** Each execution stores the state again, so a large one earns a longer execution: history stays linear. */
export function isDue(agent: Agent): boolean {
  const { state, start, log } = agent;
  const { historyLength, historySize } = workflowInfo();
  const allowance = Math.min(Math.max(GROWTH.least, start.bytes, 2 * log.bytes), GROWTH.most);
  const long =
    historyLength - start.events >= state.limits.rolloverEvents || historySize - start.bytes >= allowance;
  return long && !agent.jobs.calling;
}

function isQuiet(agent: Agent): boolean {
  return !agent.jobs.calling && !agent.jobs.inFlight('brief');
}

/** Does not return if it continues as new. */
export async function rollOver(agent: Agent): Promise<void> {
  // A signal that arrives during the last workflow task makes it run again, so it must hold no local activity.
  await sleep(1, { summary: 'before continue-as-new' });
  await condition(() => isQuiet(agent) || agent.jobs.calling);
  if (!isQuiet(agent)) return;

  const state = trimmed(agent.state);
  const carried = jsonBytes(state) <= INLINE_BYTES ? { state } : { runId: workflowInfo().runId };
  // Whatever ends from now on is left to the next execution, which reads this state as it stands.
  agent.frozen = JSON.stringify(state);
  await continueAsNew<(input: Carried) => Promise<void>>({ version: VERSION, carried });
}

/** Waits, and continues as new instead if history grows long meanwhile. */
export async function waitUntil(agent: Agent, done: () => boolean): Promise<void> {
  while (!done()) {
    await condition(() => done() || isDue(agent));
    if (!done()) await rollOver(agent);
  }
}

/** Reads the state of a closed execution of this workflow. Null if retention has removed it. */
export function pullState(runId: string): Promise<AgentState | null> {
  return readPages(async (page) => {
    const options = {
      summary: 'load the state of the previous execution',
      startToCloseTimeout: '1 minute',
    } as const;
    const answer = await activity(
      'pullState',
      { runId, page },
      { ...options, retry: { maximumInterval: '10 seconds' } },
    );
    return (answer ?? { value: null }) as Page<AgentState | null>;
  });
}
