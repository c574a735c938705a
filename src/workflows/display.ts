import { setCurrentDetails, upsertMemo } from '@temporalio/workflow';
import { shortId } from '../core/ids.ts';
import { contextHash } from '../core/memo.ts';
import { isSettled, liveChildren, stateOf, unitOf } from '../core/state-queries.ts';
import { oneLine } from '../core/text.ts';
import { formatAmount } from '../core/usage.ts';
import type { Agent } from './agent.ts';

const LISTED = 12;

/** One line of someone's text, which the Web UI shows as text and not as Markdown. */
export function markdown(text: string, length: number): string {
  return oneLine(text, length).replace(/[\\`*_[\]<>|~&#!]|:(?=\/\/)|(?<=www)\./g, '\\$&');
}

function list<T>(title: string, items: T[], line: (item: T) => string): string {
  if (items.length === 0) return '';
  const more = items.length > LISTED ? [`- and ${items.length - LISTED} more`] : [];
  return [`**${title}**\n`, ...items.slice(0, LISTED).map((item) => `- ${line(item)}`), ...more].join('\n');
}

function details({ state, ledger }: Agent): string {
  const amount = (value: number): string => formatAmount(value, unitOf(state));
  const result = state.results.at(-1)?.result;
  const now =
    state.done && result ? `${result.status} (${result.stopReason})` : stateOf(state).replace('_', ' ');
  const grant = state.ledger.granted - state.ledger.returned - state.poolBase;
  const finished = state.children.filter((child) => child.phase === 'finished').reverse();
  return [
    `**${markdown(state.agent, 64)}**: ${now}${state.run && !state.batch ? `, ${state.run.steps} steps into run ${state.run.number}` : ''}`,
    state.task && `**Task:** ${markdown(state.task, 200)}`,
    state.batch && `**Tasks:** ${state.batch.queue.length} of ${state.batch.results.length} not yet started`,
    `**Budget:** ${amount(ledger.reported - state.poolBase)} spent of ${amount(grant)}${state.ledger.root ? '' : ' granted so far'}`,
    list(
      'Waiting approvals',
      state.approvals,
      ({ id, tool, input }) => `${markdown(id, 400)}: ${markdown(`${tool} ${JSON.stringify(input)}`, 160)}`,
    ),
    list('Children', [...liveChildren(state), ...finished], ({ id, task, phase, result: last }) =>
      markdown(`${shortId(id)}, ${phase === 'finished' ? last?.status : 'running'}: ${task}`, 140),
    ),
    list(
      'Results that wait for a message',
      state.edges.filter((edge) => edge.parked),
      (edge) => markdown(shortId(edge.result.id), 64),
    ),
    list('Signals not taken', state.rejected, (reason) => markdown(reason, 200)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** A root's memo lists it without a worker, and each change to it rings for clients that wait. */
function announce(agent: Agent): void {
  const { state } = agent;
  const settled = isSettled(state);
  if (settled && state.busy && state.role === 'thread') agent.emit({ type: 'settled' });
  state.busy = !settled;

  const memo = {
    state: stateOf(state),
    changes: state.runs - (state.run ? 1 : 0) + state.counters.rejections,
  };
  const key = `${memo.state} ${memo.changes}`;
  if (key === state.announced) return;
  const fixed = state.announced === '' && {
    agent: state.agent,
    unit: unitOf(state),
    context: contextHash(state.context),
  };
  upsertMemo({ ...fixed, ...memo });
  state.announced = key;
}

export function display(agent: Agent): void {
  if (agent.state.ledger.root) announce(agent);
  setCurrentDetails(details(agent));
}
