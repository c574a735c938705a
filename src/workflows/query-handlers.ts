import { defineQuery, proxySinks, setHandler, workflowInfo, type Sinks } from '@temporalio/workflow';
import type { Salvage, WatcherSinks } from '../core/activity-types.ts';
import { parseApprovalId } from '../core/ids.ts';
import { ownLimit } from '../core/pacing.ts';
import { Pager, type PageRequest } from '../core/pages.ts';
import { workSoFar } from '../core/prompts/recorded-work.ts';
import { resultOf } from '../core/results.ts';
import type { Settlement } from '../core/signals.ts';
import { isSettled, liveChildren, openSlots, stateOf, unitOf } from '../core/state-queries.ts';
import type { AgentState, Child } from '../core/state.ts';
import { addUsage, shown, unknownUsage, type Unit } from '../core/usage.ts';
import type { AgentStatus, Position, Queries } from '../core/views.ts';
import type { Agent } from './agent.ts';

const sinks = proxySinks<WatcherSinks & Sinks>();

function position({ previousRunId, state }: Agent): Position {
  const { runId, historyLength, historySize } = workflowInfo();
  return { runId, previousRunId, historyLength, historySize, changes: state.counters.changes };
}

function childStatus(child: Child, unit: Unit): AgentStatus['children'][number] {
  const { id, agent, task, result, hasChildren, assignment, terms } = child;
  const live = child.phase !== 'finished';
  return {
    id,
    agent,
    task,
    state: live || !result ? 'running' : result.status,
    usage: child.usage,
    ceiling: terms.ceiling && shown(terms.ceiling, unit),
    result,
    children: [],
    live,
    hasChildren,
    assignment,
  };
}

function status({ id, state }: Agent): AgentStatus {
  const unit = unitOf(state);
  const total = shown(ownLimit(state)?.size ?? state.ledger.granted - state.ledger.returned, unit);
  const spent = shown(state.ledger.spent - state.poolBase, unit);
  return {
    id,
    agent: state.agent,
    state: stateOf(state),
    usage: state.usage,
    budget: { unit, per: state.pool?.per ?? 'thread', total, spent, remaining: total - spent },
    approvals: state.approvals,
    children: state.children.map((child) => childStatus(child, unit)),
    result: state.results.at(-1)?.result,
    parked: state.edges.filter((edge) => edge.parked).map((edge) => edge.result),
    rejected: state.rejected,
    assignment: state.assignment,
  };
}

/** What the parent is told. All that is held by a call in flight or by live children counts as spent. */
export function settlement({ id, state, ledger }: Agent): Settlement {
  const result =
    (state.done && state.results.at(-1)?.result) || resultOf(id, state, { reason: 'terminated' });
  const usage = addUsage(result.usage, unknownUsage(ledger.committed - ledger.reported, unitOf(state)));
  return {
    result: { ...result, usage },
    spent: ledger.committed,
    lastRead: state.lastRead,
    runId: workflowInfo().runId,
    events: state.counters.events,
    hasChildren: state.children.length > 0,
  };
}

function salvage(agent: Agent): Salvage {
  const { state } = agent;
  const live = liveChildren(state).map((child) => child.id);
  return {
    ...settlement(agent),
    assignment: state.assignment,
    ended: state.done,
    progress: workSoFar(state),
    liveChildren: live,
  };
}

type Answers = {
  [Name in keyof Queries]: (agent: Agent, ...input: Parameters<Queries[Name]>) => ReturnType<Queries[Name]>;
};

const answers: Answers = {
  status,
  salvage,
  state: ({ frozen, state }) => (frozen === undefined ? state : (JSON.parse(frozen) as AgentState)),
  context: ({ request }, { wanted, known }) =>
    request?.has(wanted) ? request.prefix(wanted.length).tail(known) : null,
  turn: (agent, id) => {
    const { turns, results, run } = agent.state;
    const turn = turns.findLast((each) => each.id === id);
    const result = results.find((each) => each.run === turn?.run)?.result;
    return {
      ...position(agent),
      turn,
      result,
      finished: turn?.run !== undefined && turn.run !== run?.number,
    };
  },
  settled: (agent) => {
    const settled = agent.state.done || isSettled(agent.state);
    const result = settled ? agent.state.results.at(-1)?.result : undefined;
    return { ...position(agent), settled, result, rejected: agent.state.rejected.at(-1) };
  },
  approvalState: ({ state }, id) => {
    if (openSlots(state).some((slot) => slot.state.kind === 'approval' && slot.state.id === id))
      return 'open';
    const asked = parseApprovalId(id);
    return asked?.path === state.path && asked.number <= state.counters.approvals ? 'closed' : 'unknown';
  },
  transcript: (agent, before) => {
    const entries = agent.transcript.filter((entry) => entry.seq < (before ?? Infinity));
    return {
      ...position(agent),
      entries: entries.sort((a, b) => a.seq - b.seq),
      next: agent.state.nextEntry,
    };
  },
  watched: ({ watchedAtCall, state }) => watchedAtCall >= state.counters.calls - 1,
  events: (agent, from) => {
    sinks.subagents.watched();
    agent.watchedAtCall = agent.state.counters.calls;
    const first = Math.max(from ?? 0, agent.firstEvent);
    return {
      ...position(agent),
      path: agent.state.path,
      first,
      events: agent.events.slice(first - agent.firstEvent),
      closed: agent.state.done,
    };
  },
};

export function answerQueries(current: () => Agent | undefined): void {
  for (const [name, answer] of Object.entries(answers) as [
    string,
    (agent: Agent, input: unknown) => unknown,
  ][]) {
    const pager = new Pager();
    setHandler(defineQuery<unknown, [unknown, PageRequest?]>(name), (input, page) => {
      const agent = current();
      return agent ? pager.page(() => answer(agent, input), page) : null;
    });
  }
}
