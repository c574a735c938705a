import type { CallPlan } from '../core/activity-types.ts';
import { callId } from '../core/ids.ts';
import { KIB } from '../core/limits.ts';
import { toolMessage, type ToolCallPart } from '../core/messages.ts';
import { notRun, outcomeUnknown, stillRunning } from '../core/prompts/tool-results.ts';
import { findChild, isFilled, openSlots } from '../core/state-queries.ts';
import type { Child, Run, Slot } from '../core/state.ts';
import { fitToStep, type Filled } from '../core/step-input.ts';
import { clipBytes } from '../core/text.ts';
import type { Agent } from './agent.ts';
import { takeRuntimeCall } from './runtime-tools.ts';

const EVENT_OUTPUT_BYTES = 16 * KIB;

export const textResult = (text: string): Filled => ({ kind: 'text', text, isError: false });
export const errorResult = (text: string): Filled => ({ kind: 'text', text, isError: true });

export function fill(agent: Agent, slot: Slot, filled: Filled): void {
  slot.state = filled;
  const text =
    filled.kind === 'text' ? filled.text : filled.kind === 'report' ? filled.result.report : filled.id;
  const output = text.length * 6 > EVENT_OUTPUT_BYTES ? clipBytes(text, EVENT_OUTPUT_BYTES) : text;
  agent.emit({ type: 'tool_result', callId: slot.callId, tool: slot.tool, output, isError: isError(filled) });
}

function isError(filled: Filled): boolean {
  return filled.kind === 'text' && filled.isError;
}

export function slotFor(agent: Agent, child: Child): Slot | undefined {
  return openSlots(agent.state).find(({ state }) => state.kind === 'child' && state.child === child.id);
}

export function openStep(agent: Agent, run: Run, calls: ToolCallPart[], plans: CallPlan[]): void {
  const { state } = agent;
  const step = { call: state.counters.calls, slots: [] as Slot[] };
  Object.assign(run, { step, corrections: 0, draft: '' });
  state.recorded.toolCalls += calls.length;
  for (const [index, { toolCallId, toolName: tool, input }] of calls.entries()) {
    const slot: Slot = {
      callId: callId(step.call, index),
      toolCallId,
      tool,
      input,
      state: { kind: 'running' },
    };
    const plan = plans[index] as CallPlan;
    step.slots.push(slot);
    agent.emit({ type: 'tool_call', callId: slot.callId, tool, input });
    if (run.ending) fill(agent, slot, errorResult(notRun(run.ending.reason)));
    else if (plan.kind === 'invalid') fill(agent, slot, errorResult(plan.error));
    else if (plan.kind === 'runtime') takeRuntimeCall(agent, run, slot);
    else slot.state = { kind: 'ready', rules: plan, approved: false, misses: 0 };
  }
}

/** What a call gives whose run ended first. */
function leftover(agent: Agent, run: Run, { state }: Slot): Filled {
  if (state.kind === 'running')
    return errorResult(outcomeUnknown('the agent was terminated while the tool ran'));
  if (state.kind !== 'child') return errorResult(notRun(run.ending?.reason ?? 'terminated'));
  const child = findChild(agent.state, state.child);
  if (child) child.mode = 'background';
  return textResult(stillRunning(state.child));
}

/** Appends exactly one result for every call of the open step. */
export function closeStep(agent: Agent, run: Run): void {
  if (!run.step) return;
  const { call, slots } = run.step;
  for (const slot of slots) if (!isFilled(slot)) fill(agent, slot, leftover(agent, run, slot));
  const filled = slots.map((slot) => slot.state as Filled);
  const texts = fitToStep(agent.state, filled);
  const results = slots.map((slot, index) => ({
    ...slot,
    text: texts[index]!,
    isError: isError(filled[index]!),
  }));
  agent.append('tools', toolMessage(results), String(call));
  for (const edge of agent.state.edges) if (edge.phase === 'slotted') edge.phase = 'appended';
  run.step = undefined;
}
