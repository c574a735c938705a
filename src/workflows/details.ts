import { workflowInfo } from '@temporalio/workflow';
import { isBelow, shortId } from '../core/ids.ts';
import { codeSpan, markdown } from '../core/markdown.ts';
import type { Result } from '../core/result.ts';
import { liveChildren, openSlots, stateOf, unitOf } from '../core/state-queries.ts';
import type { AgentState, Child } from '../core/state.ts';
import type { Approval } from '../core/status.ts';
import { formatAmount } from '../core/usage.ts';
import type { Agent } from './agent.ts';

const LISTED = 12;
const NEWEST_CALLS = 3;
const HOW_TO_ANSWER = 'send the signal `answer` with `{"id": "…", "approved": true}`';

function list<T>(title: string, items: T[], line: (item: T) => string, hint?: string): string {
  if (items.length === 0) return '';
  const more = items.length > LISTED ? [`- and ${items.length - LISTED} more`] : [];
  const lines = items.slice(0, LISTED).map((item) => `- ${line(item)}`);
  return [`**${title}**${hint ? ` (${hint})` : ''}\n`, ...lines, ...more].join('\n');
}

/** After a continue-as-new the Web UI no longer lists the children, so these links are the way to them. */
function link(id: string): string {
  const [namespace, workflow] = [workflowInfo().namespace, id.toWellFormed()].map(encodeURIComponent);
  return `[${markdown(shortId(id), 64)}](</namespaces/${namespace}/workflows/${workflow}>)`;
}

function outcome({ status, stopReason }: Result): string {
  return stopReason === 'finished' || stopReason === status ? status : `${status} (${stopReason})`;
}

function headline(state: AgentState): string {
  const { run } = state;
  const result = state.results.at(-1)?.result;
  const now = stateOf(state).replace('_', ' ');
  if (state.batch) return now;
  if (run) {
    const retrying = run.retry ? `, retrying the model (failed attempts: ${run.retry.count})` : '';
    return `${now}, run ${run.number}, step ${run.steps + (run.step || run.waiting ? 0 : 1)}${retrying}`;
  }
  if (!result) return now;
  const error = result.error === undefined ? '' : `. ${markdown(result.error, 300)}`;
  return `${state.done ? '' : `${now}. Last run: `}${outcome(result)}${error}`;
}

/** A root knows all that wait in its tree, and a child only its own. */
function waitingApprovals({ id: agentId, state }: Agent): Approval[] {
  if (state.role !== 'child') return state.approvals;
  return openSlots(state).flatMap(({ tool, input, state: slot }) =>
    slot.kind === 'approval' ? { id: slot.id, agentId, tool, input } : [],
  );
}

function childLine({ id, task, phase, result }: Child, approvals: Approval[]): string {
  const asks = approvals.some(({ agentId }) => agentId === id || isBelow(id, agentId));
  const live = asks ? 'awaiting approval' : phase.startsWith('needs_') ? 'waiting for budget' : 'running';
  return `${link(id)}, ${phase === 'finished' && result ? outcome(result) : live}: ${markdown(task, 120)}`;
}

/** The Markdown that the Web UI shows as a workflow's current details. */
export function details(agent: Agent): string {
  const { state, ledger } = agent;
  const amount = (value: number): string => formatAmount(value, unitOf(state));
  const grant = state.ledger.granted - state.ledger.returned - state.poolBase;
  const finished = state.children.filter((child) => child.phase === 'finished').reverse();
  const approvals = waitingApprovals(agent);
  return [
    `**${markdown(state.agent, 64)}**: ${headline(state)}`,
    state.task && `**Task:** ${markdown(state.task, 200)}`,
    state.batch && `**Tasks:** ${state.batch.queue.length} of ${state.batch.results.length} not yet started`,
    `**Budget:** ${amount(ledger.reported - state.poolBase)} spent of ${amount(grant)}${state.ledger.root ? '' : ' granted so far'}`,
    list(
      'Waiting approvals',
      approvals,
      ({ id, tool, input }) =>
        `${codeSpan(id, 400)} for ${codeSpan(`${tool} ${JSON.stringify(input)}`, 300)}`,
      HOW_TO_ANSWER,
    ),
    list('Children', [...liveChildren(state), ...finished], (child) => childLine(child, approvals)),
    // The timeline does not name the tool of a local activity.
    list('Newest tool calls', state.recorded.calls.slice(-NEWEST_CALLS), (call) => codeSpan(call, 120)),
    list(
      'Results that wait for a message',
      state.edges.filter((edge) => edge.parked),
      (edge) => link(edge.result.id),
    ),
    list('Signals not taken', state.rejected, (reason) => markdown(reason, 200)),
  ]
    .filter(Boolean)
    .join('\n\n');
}
