import { ENDED_BECAUSE, runEnded } from '../core/prompts/notices.ts';
import { statusFor, type StopReason } from '../core/result.ts';
import { resultOf } from '../core/results.ts';
import { isSettled, liveChildren } from '../core/state-queries.ts';
import type { AgentState, Ending, Run } from '../core/state.ts';
import type { Agent } from './agent.ts';
import { denyAll } from './approvals.ts';
import { windUpChild } from './children.ts';
import { appendLetters } from './inbox.ts';
import { countMetric } from './metrics.ts';
import { reportTurn } from './report-turn.ts';
import { waitUntil } from './rollover.ts';
import { openRun } from './runs.ts';
import { closeStep } from './slots.ts';

type Details = Partial<Pick<Ending, 'error' | 'answer' | 'capped' | 'children'>>;

/** A thread's children can go on without it, as their results will find it later. A sub-agent's cannot. */
function fateOfChildren({ role }: AgentState, reason: StopReason, capped = false): Ending['children'] {
  if (reason === 'cancelled') return 'cancelled';
  const handsBack = statusFor(reason) === 'partial';
  if (role === 'thread') return handsBack && reason !== 'wake_limit' && !capped ? 'handing_back' : 'kept';
  return handsBack ? 'handing_back' : 'cancelled';
}

/** Each level below gets its own time to stop and to report, so that reports can flow bottom-up. */
function windUpChildren(agent: Agent, ending: Ending): void {
  const { limits, depth } = agent.state;
  const live = ending.children === 'kept' ? [] : liveChildren(agent.state);
  const handsBack = ending.children === 'handing_back';
  const perLevel = 2 * limits.heartbeatTimeout + (handsBack ? limits.reportTimeout : 0);
  ending.deadline = live.length === 0 ? 0 : Date.now() + Math.max(1, limits.maxDepth - depth) * perLevel;
  for (const child of live) windUpChild(agent, child, handsBack ? ending.reason : 'cancelled');
}

/** Starts to end the run. Only a cancellation overrides an ending that is under way. */
export function beginEnding(agent: Agent, reason: StopReason, details: Details = {}): void {
  const { run } = agent.state;
  if (!run || (run.ending && reason !== 'cancelled')) return;
  run.ending = {
    reason,
    children: fateOfChildren(agent.state, reason, details.capped),
    deadline: 0,
    ...details,
  };
  agent.jobs.interrupt();
  agent.ledger.withdraw();
  denyAll(agent, `The run ended, because ${ENDED_BECAUSE[reason]}.`);
  windUpChildren(agent, run.ending);
}

/** Ends a run from outside: by a user, a parent, or Temporal's own cancellation. */
export function stop(agent: Agent, reason: StopReason, details: Details = {}): void {
  const { state } = agent;
  if (state.done) return;
  if (state.role === 'thread') {
    const settled = isSettled(state);
    if (!settled || state.runs > 0) state.held = 'stopped';
    if (settled) return;
  }
  const run = state.run ?? openRun(agent);
  run.letters = state.inbox.length;
  beginEnding(agent, reason, details);
}

export function orphan(agent: Agent): void {
  if (agent.state.run?.ending?.reason !== 'cancelled')
    stop(agent, 'cancelled', { error: 'Its parent is gone.' });
}

/** Waits for tools and children. False if the loop must come round again first. */
export async function awaitWindUp(agent: Agent, run: Run, ending: Ending): Promise<boolean> {
  const childrenDone = (): boolean => ending.children === 'kept' || liveChildren(agent.state).length === 0;
  const over = (): boolean => !agent.jobs.calling && (childrenDone() || Date.now() >= ending.deadline);
  await waitUntil(agent, () => run.ending !== ending || over());
  if (run.ending !== ending) return false;
  if (childrenDone() || ending.children === 'cancelled') return true;
  ending.children = 'cancelled';
  windUpChildren(agent, ending);
  return false;
}

export async function endRun(agent: Agent, run: Run, ending: Ending): Promise<void> {
  const { state } = agent;
  if (!(await awaitWindUp(agent, run, ending))) return;
  closeStep(agent, run);
  appendLetters(agent, run, run.letters);

  const handsBack = statusFor(ending.reason) === 'partial';
  const parksOnly = state.role === 'thread' && ending.reason === 'wake_limit';
  if (handsBack && !parksOnly && !ending.answer && state.profile) {
    ending.answer = await reportTurn(agent, run, ending);
    if (run.ending !== ending) return;
  }
  if (handsBack) countMetric('hand_backs');
  finishRun(agent, run, ending);
}

function finishRun(agent: Agent, run: Run, ending: Ending): void {
  const { state } = agent;
  const { reason } = ending;
  const result = resultOf(agent.id, state, ending);
  if (reason !== 'finished') {
    if (!ending.answer) agent.notice(runEnded(reason));
    countMetric('parked_results', state.edges.filter((edge) => !edge.parked).length);
    for (const edge of state.edges) edge.parked = true;
  }
  const spent = reason === 'budget' && !ending.capped;
  if (state.role === 'thread' && (spent || reason === 'wake_limit')) state.held = reason;
  state.results.push({ run: run.number, result });
  state.run = undefined;
  state.done = state.role !== 'thread';
  agent.emit({ type: 'run_finished', run: run.number, result });
}
