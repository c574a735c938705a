import { defineQuery, proxySinks, setHandler, workflowInfo, type Sinks } from '@temporalio/workflow';
import type { WatcherSinks } from '../core/activity-types.ts';
import { parseApprovalId } from '../core/ids.ts';
import { ownLimit } from '../core/pacing.ts';
import { Pager, type PageRequest } from '../core/pages.ts';
import { isSettled, openSlots, stateOf, unitOf } from '../core/state-queries.ts';
import type { AgentState, Child } from '../core/state.ts';
import { shown, type Unit } from '../core/usage.ts';
import type { AgentStatus, Position, Queries } from '../core/views.ts';
import type { Agent } from './agent.ts';
import { salvage } from './settlement.ts';

const sinks = proxySinks<WatcherSinks & Sinks>();

function position({ previousRunId, state }: Agent): Position {
  const { runId, firstExecutionRunId: firstRunId, historyLength, historySize } = workflowInfo();
  return { runId, firstRunId, previousRunId, historyLength, historySize, changes: state.counters.changes };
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
