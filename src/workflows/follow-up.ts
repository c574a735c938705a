import { trimmed } from '../core/carry.ts';
import { CONTEXT_LOST } from '../core/prompts/notices.ts';
import { liveChildren } from '../core/state-queries.ts';
import { newState, type AgentState } from '../core/state.ts';
import { Agent } from './agent.ts';
import type { ChildInput } from './child-start.ts';
import { react } from './react.ts';
import { pullState } from './rollover.ts';
import { closeStep } from './slots.ts';

/** A follow-up remembers its conversation and its children. Its grant, usage and recorded work start anew. */
function remembered(old: AgentState): Partial<AgentState> {
  // A terminated agent's children were stopped, and report to nobody.
  const lost = new Set(liveChildren(old));
  const { head, profile, entries, nextEntry, count, task, shelf, slowTools, runs, wakes, counters } = old;
  const children = old.children.filter((child) => !lost.has(child));
  return {
    head,
    profile,
    entries,
    nextEntry,
    count,
    task,
    shelf,
    slowTools,
    runs,
    wakes,
    counters,
    children,
  };
}

export async function createChild({
  identity,
  grant,
  letter,
  poolShare,
  resume,
}: ChildInput): Promise<Agent> {
  const state = { ...newState(identity, grant), inbox: [letter], task: letter.text, poolShare };
  const old = resume?.runId === undefined ? null : await pullState(resume.runId);
  if (old) Object.assign(state, remembered(trimmed(old)));
  if (resume) state.counters.events = resume.events;

  const agent = new Agent(state, react);
  if (old?.run) closeStep(agent, old.run);
  if (old) agent.previousRunId = resume?.runId;
  else if (resume) agent.notice(CONTEXT_LOST + resume.task);
  return agent;
}
