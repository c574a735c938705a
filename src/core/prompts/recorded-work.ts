import type { Result, StopReason } from '../result.ts';
import type { AgentState } from '../state.ts';
import { clip, estimateTokens, fairShares, oneLine } from '../text.ts';
import { frameResult } from './frame.ts';
import { ENDED_BECAUSE } from './notices.ts';

type Record = Pick<AgentState, 'task' | 'recorded' | 'children' | 'edges'>;

const REPORTS_TOKENS = 20_000;

function section(title: string, body: string): string {
  return body === '' ? '' : `${title}:\n${body}`;
}

const bullets = (lines: string[]): string => lines.map((line) => `- ${line}`).join('\n');

/** Framed, as this text may reach a model again, and sharing `tokens` fairly. */
export function framedReports(results: Result[], tokens: number): string {
  const shares = fairShares(
    results.map((result) => estimateTokens(result.report)),
    tokens,
  );
  return results
    .map((result, index) => frameResult(result, clip(result.report, shares[index] ?? 0)))
    .join('\n');
}

/** The results of this run's children, and any others that are unread. */
export function childResults({ recorded, children, edges }: Record): Result[] {
  const unread = edges.map((edge) => edge.result);
  const read = children.filter(
    ({ id }) => recorded.children.includes(id) && !unread.some((result) => result.id === id),
  );
  return [...read.flatMap((child) => child.result ?? []), ...unread];
}

export function filesWritten(paths: string[]): string {
  return section('Files written', bullets(paths));
}

export function unreadReports(results: Result[]): string {
  return section('Reports of sub-agents that it had not read', framedReports(results, REPORTS_TOKENS));
}

export function workSoFar(state: Record): string {
  const { recorded } = state;
  const live = state.children.filter((child) => child.phase !== 'finished');
  return [
    section('Task', oneLine(state.task, 300)),
    section('Its last message', recorded.lastText),
    section('Reports of its sub-agents', framedReports(childResults(state), REPORTS_TOKENS)),
    section('Sub-agents still running', bullets(live.map((child) => child.id))),
    section('Files read', bullets(recorded.read)),
    filesWritten(recorded.written),
    section(`Its newest tool calls, of ${recorded.toolCalls}`, bullets(recorded.calls)),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** The report that costs nothing. */
export function recordedWork(state: Record, reason: StopReason, error?: string): string {
  const cause = error === undefined ? '' : ` ${error}`;
  return `This is the agent's recorded work: it stopped because ${ENDED_BECAUSE[reason]}.${cause}\n\n${workSoFar(state)}`.trim();
}
