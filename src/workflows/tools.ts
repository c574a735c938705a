import { ActivityCancellationType, isCancellation } from '@temporalio/workflow';
import type { ToolInput, ToolOutcome, ToolRules } from '../core/activity-types.ts';
import { KIB, MIB } from '../core/limits.ts';
import { notRun, outcomeUnknown, toolFailed, WORKER_STOPPED } from '../core/prompts/tool-results.ts';
import { recordCall, recordFiles } from '../core/results.ts';
import { openSlots } from '../core/state-queries.ts';
import type { Slot, SlotState } from '../core/state.ts';
import { jsonBytes, oneLine } from '../core/text.ts';
import { activity, localActivity } from './activities.ts';
import type { Agent } from './agent.ts';
import { askApproval } from './approvals.ts';
import { budgetInput } from './budget-check.ts';
import { inspectChild } from './runtime-tools.ts';
import { errorResult, fill } from './slots.ts';

type Ready = Extract<SlotState, { kind: 'ready' }>;

const MAX_OUTPUT_BYTES = 256 * KIB;
/** What the outputs of one step share. One workflow task writes all local ones, and buffers at most 2 MiB of others. */
const STEP_BYTES = { local: 512 * KIB, remote: 1.5 * MIB };
const CRASH_ATTEMPTS = 5;
/** Tries at reaching the worker that holds the workspace: at once, and then a second apart. */
const MISSES = { quick: 24, all: 32 };

/** A call that can start now. */
interface Call {
  slot: Slot;
  ready: Ready;
}

export function launchTools(agent: Agent, now: number): void {
  const { state } = agent;
  if (state.run?.ending) return;
  const reads: Call[] = [];
  for (const slot of openSlots(state)) {
    const ready = slot.state;
    if (ready.kind === 'inspect') inspectChild(agent, slot, ready.child);
    if (ready.kind !== 'ready' || now < (ready.deadline ?? 0)) continue;
    const quick = ready.rules.effect === 'read' && ready.misses === 0 && !state.slowTools.includes(slot.tool);
    if (ready.rules.approval && !ready.approved) askApproval(agent, slot, ready.rules);
    else if (quick) reads.push({ slot, ready });
    else launchRemote(agent, { slot, ready });
  }
  if (reads.length > 0) launchReads(agent, reads);
}

function inputOf({ state, caller }: Agent, { slot, ready }: Call, stepBytes: number): ToolInput {
  return {
    ...caller,
    tool: slot.tool,
    input: slot.input,
    idempotencyKey: `${state.path}:tool-${state.assignment}.${slot.callId}`,
    effect: ready.rules.effect,
    approved: ready.approved,
    workspaceId: ready.rules.usesWorkspace ? state.workspaceId : undefined,
    maxBytes: Math.min(MAX_OUTPUT_BYTES, Math.floor(stepBytes / openSlots(state).length)),
  };
}

/** They end within about a second whatever happens, so they are never cancelled. */
function launchReads(agent: Agent, reads: Call[]): void {
  const calls = reads.map((read) => inputOf(agent, read, STEP_BYTES.local));
  if (!agent.jobs.mayWrite(calls.reduce((sum, { maxBytes }) => sum + maxBytes, 0))) return;
  const wholeStep = reads.length === openSlots(agent.state).length;
  const next = wholeStep
    ? { budget: budgetInput(agent, agent.log, 'step'), toolCallIds: reads.map(({ slot }) => slot.toolCallId) }
    : undefined;
  const summary = oneLine(
    `${agent.state.agent}: ${[...new Set(calls.map(({ tool }) => tool))].join(', ')}`,
    200,
  );
  for (const { slot } of reads) slot.state = { kind: 'running' };
  void agent.jobs.start('local', async () => {
    const { outcomes, checked } = await localActivity(agent, 'runReads', { calls, next }, { summary });
    agent.earlyCheck = next && checked && { ...checked, input: next.budget };
    for (const [index, read] of reads.entries()) takeOutcome(agent, read, outcomes[index]!);
  });
}

function launchRemote(agent: Agent, call: Call): void {
  const input = inputOf(agent, call, STEP_BYTES.remote);
  if (!agent.jobs.mayWrite(jsonBytes(input))) return;
  call.slot.state = { kind: 'running' };
  void agent.jobs.start('interruptible', async () =>
    takeOutcome(agent, call, await runRemotely(agent, input, call.ready)),
  );
}

function afterLoss({ effect }: ToolRules): string {
  return effect === 'read' ? toolFailed(WORKER_STOPPED) : outcomeUnknown(WORKER_STOPPED);
}

async function runRemotely(agent: Agent, input: ToolInput, { rules, misses }: Ready): Promise<ToolOutcome> {
  const { heartbeatTimeout } = agent.state.limits;
  agent.boundaries.noteCommand();
  try {
    return await activity('runTool', input, {
      summary: `${agent.state.agent}: ${input.tool}`,
      startToCloseTimeout: rules.timeout + heartbeatTimeout,
      heartbeatTimeout,
      retry: { maximumAttempts: rules.effect === 'write' ? 1 : CRASH_ATTEMPTS },
      cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
      allowEagerDispatch: misses === 0,
    });
  } catch (error) {
    // A retried tool may have been cancelled between two attempts, but a cancelled write never began.
    const unstarted = isCancellation(error) && rules.effect !== 'idempotent';
    return { kind: 'done', isError: true, output: unstarted ? notRun('cancelled') : afterLoss(rules) };
  }
}

function takeOutcome(agent: Agent, { slot, ready }: Call, outcome: ToolOutcome): void {
  const { state } = agent;
  const misses = ready.misses + 1;
  switch (outcome.kind) {
    case 'done':
      recordFiles(state.recorded, outcome);
      recordCall(state.recorded, slot.tool, slot.input, outcome.output);
      return fill(agent, slot, { kind: 'text', text: outcome.output, isError: outcome.isError === true });
    case 'slow':
      if (!state.slowTools.includes(slot.tool)) state.slowTools.push(slot.tool);
      slot.state = ready;
      return;
    case 'stricter':
      slot.state = { ...ready, rules: outcome.rules };
      return;
    case 'elsewhere':
      if (misses >= MISSES.all) return fill(agent, slot, errorResult(outcome.error));
      slot.state = { ...ready, misses, deadline: misses < MISSES.quick ? undefined : Date.now() + 1000 };
  }
}
