import { ActivityCancellationType, isCancellation } from '@temporalio/workflow';
import type { ToolInput, ToolOutcome, ToolRules } from '../core/activity-types.ts';
import { KIB, MIB } from '../core/limits.ts';
import { notRun, outcomeUnknown, toolFailed } from '../core/prompts/tool-results.ts';
import { recordCall, recordFiles } from '../core/results.ts';
import { openSlots } from '../core/state-queries.ts';
import type { Slot, SlotState } from '../core/state.ts';
import { jsonBytes } from '../core/text.ts';
import { activity, localActivity } from './activities.ts';
import type { Agent } from './agent.ts';
import { askApproval } from './approvals.ts';
import { inspectChild } from './runtime-tools.ts';
import { errorResult, fill } from './slots.ts';

type Ready = Extract<SlotState, { kind: 'ready' }>;

const MAX_OUTPUT_BYTES = 256 * KIB;
/** What the outputs of one step share. One workflow task writes all local ones, and buffers at most 2 MiB of others. */
const STEP_BYTES = { local: 512 * KIB, remote: 1.5 * MIB };
const CRASH_ATTEMPTS = 5;
/** Tries at reaching the worker that holds the workspace: at once, and then a second apart. */
const MISSES = { quick: 24, all: 32 };

export function launchTools(agent: Agent, now: number): void {
  const { state } = agent;
  if (state.run?.ending) return;
  const slots = openSlots(state);
  for (const slot of slots) {
    const ready = slot.state;
    if (ready.kind === 'inspect') inspectChild(agent, slot, ready.child);
    if (ready.kind !== 'ready' || now < (ready.deadline ?? 0)) continue;
    if (ready.rules.approval && !ready.approved) {
      askApproval(agent, slot, ready.rules);
      continue;
    }
    const key = `tool ${slot.callId} ${ready.misses}`;
    // The try that made it ready again has yet to end, and will react when it does.
    if (agent.tasks.has(key)) continue;
    const local = ready.rules.effect === 'read' && ready.misses === 0 && !state.slowTools.includes(slot.tool);
    const input: ToolInput = {
      ...agent.caller,
      tool: slot.tool,
      input: slot.input,
      idempotencyKey: `${state.path}:tool-${state.assignment}.${slot.callId}`,
      effect: ready.rules.effect,
      approved: ready.approved,
      workspaceId: ready.rules.usesWorkspace ? state.workspaceId : undefined,
      maxBytes: Math.min(MAX_OUTPUT_BYTES, Math.floor(STEP_BYTES[local ? 'local' : 'remote'] / slots.length)),
    };
    if (!agent.mayWrite(local ? input.maxBytes : jsonBytes(input))) return;
    slot.state = { kind: 'running' };
    agent.launch(key, local ? 'local' : 'interruptible', async () => {
      const outcome = await (local ? runLocally(agent, input) : runRemotely(agent, input, ready));
      takeOutcome(agent, slot, ready, outcome);
    });
  }
}

/** It ends within about a second whatever happens, so it is never cancelled. */
function runLocally(agent: Agent, input: ToolInput): Promise<ToolOutcome> {
  const summary = `${agent.state.agent}: ${input.tool}`;
  return localActivity(agent, 'runTool', input, { summary, startToCloseTimeout: '1 minute' });
}

function afterLoss({ effect }: ToolRules): string {
  const cause = 'the worker that ran it stopped';
  return effect === 'read' ? toolFailed(cause) : outcomeUnknown(cause);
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

function takeOutcome(agent: Agent, slot: Slot, ready: Ready, outcome: ToolOutcome): void {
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
