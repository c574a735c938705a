import type * as z from 'zod/mini';
import { taskProblem } from '../core/input-checks.ts';
import { frameProgress } from '../core/prompts/frame.ts';
import * as say from '../core/prompts/tool-results.ts';
import { runtimeCalls, type RuntimeCall, type RuntimeTool } from '../core/runtime-calls.ts';
import { parse } from '../core/signals.ts';
import { findChild, liveChildren } from '../core/state-queries.ts';
import type { Child, Run, Slot, SlotState } from '../core/state.ts';
import { findReadable, type Filled } from '../core/step-input.ts';
import type { Agent } from './agent.ts';
import { addChild, messageChild, windUpChild } from './children.ts';
import { salvage } from './healing.ts';
import { errorResult, fill, textResult } from './slots.ts';

type Taken = Filled | Extract<SlotState, { kind: 'child' | 'inspect' }>;

function spawn(agent: Agent, call: RuntimeCall<'spawn_subagent'>, run: Run): Taken {
  const { limits, depth } = agent.state;
  const background = call.run_in_background ?? call.mode === 'background';
  const task = { agent: call.subagent_type, task: call.task, handoff: call.handoff ?? undefined };
  if (depth >= limits.maxDepth) return errorResult(say.depthCap(limits));
  if (call.mode && background !== (call.mode === 'background'))
    return errorResult(say.modeConflict(call.mode, background));
  const child =
    taskProblem(task, limits.maxTaskBytes) ??
    addChild(agent, task, background ? 'background' : 'blocking', call.token_budget ?? undefined);
  if (typeof child === 'string') return errorResult(child);
  run.delegated = true;
  return { kind: 'child', child: child.id };
}

function withChild(agent: Agent, id: string, use: (child: Child) => Taken): Taken {
  const child = findChild(agent.state, id);
  return child
    ? use(child)
    : errorResult(
        say.unknownChild(
          id,
          agent.state.children.map((each) => each.id),
        ),
      );
}

function lineFor(child: Child): string {
  const state =
    child.phase === 'finished' && child.result
      ? `${child.result.status} (${child.result.stopReason})`
      : 'running';
  return say.childLine(child, state, child.usage.weighted + child.liveUsage.weighted);
}

export function liveChildLines(agent: Agent): string[] {
  return liveChildren(agent.state).map(lineFor);
}

const handlers: { [Tool in RuntimeTool]: (agent: Agent, call: RuntimeCall<Tool>, run: Run) => Taken } = {
  spawn_subagent: spawn,
  inspect_subagents: (agent, { id }) =>
    id
      ? withChild(agent, id, (child) =>
          child.phase === 'live' ? { kind: 'inspect', child: child.id } : textResult(lineFor(child)),
        )
      : textResult(agent.state.children.map(lineFor).join('\n') || say.NO_CHILDREN),
  message_subagent: (agent, { id, message }, run) =>
    withChild(agent, id, (child) => {
      const resumes = child.phase === 'finished';
      const problem = messageChild(agent, child, 'parent', message);
      if (problem !== undefined) return errorResult(problem);
      run.delegated = true;
      return resumes ? { kind: 'child', child: child.id } : textResult(say.messageSent(child.id));
    }),
  cancel_subagent: (agent, { id }) =>
    withChild(agent, id, (child) => {
      if (child.phase === 'finished') return textResult(say.alreadyFinished(child.id));
      windUpChild(agent, child, 'cancelled');
      return textResult(say.cancelling(child.id));
    }),
  read_result: (agent, { id, offset }) => {
    const source = findReadable(agent.state, id);
    if (!source) return errorResult(say.unknownResult(id));
    return { kind: 'page', id, offset: Math.min(offset ?? 0, source.text.length) };
  },
};

function take<Tool extends RuntimeTool>(agent: Agent, run: Run, tool: Tool, input: unknown): Taken {
  const parsed = parse(runtimeCalls[tool] as z.ZodMiniType, input);
  if ('problem' in parsed) return errorResult(say.invalidArguments(parsed.problem));
  return handlers[tool](agent, parsed.value as RuntimeCall<Tool>, run);
}

/** Whatever is wrong with a call becomes its own error result: it never fails the run or its siblings. */
export function takeRuntimeCall(agent: Agent, run: Run, slot: Slot): void {
  const taken = take(agent, run, slot.tool as RuntimeTool, slot.input);
  if (taken.kind === 'child' || taken.kind === 'inspect') slot.state = taken;
  else fill(agent, slot, taken);
}

export function inspectChild(agent: Agent, slot: Slot, id: string): void {
  agent.jobs.ensure(`inspect ${slot.callId}`, 'interruptible', async () => {
    const progress = (await salvage(id))?.progress;
    fill(agent, slot, textResult([id, progress ? frameProgress(progress) : say.NO_PROGRESS].join('\n')));
  });
}
