import { KIB } from './limits.ts';
import { filesWritten, recordedWork, unreadReports } from './prompts/recorded-work.ts';
import { statusFor, type Result, type StopReason, type Usage } from './result.ts';
import { resultUsage } from './state-queries.ts';
import { noRecord, type AgentState, type Ending, type Recorded } from './state.ts';
import { clipBytes, newest, oneLine } from './text.ts';
import { NO_USAGE } from './usage.ts';

const MAX_REPORT_BYTES = 256 * KIB;
const MAX_PATHS_BYTES = 64 * KIB;
const NEWEST_CALLS = 8;

export function recordCall(recorded: Recorded, tool: string, input: unknown, output: string): void {
  const line = `${oneLine(tool, 64)} ${oneLine(JSON.stringify(input) ?? '', 160)} → ${oneLine(output, 240)}`;
  recorded.calls = [...recorded.calls, line].slice(-NEWEST_CALLS);
}

export function recordFiles(recorded: Recorded, files: { read?: string[]; written?: string[] }): void {
  for (const key of ['read', 'written'] as const) {
    const added = files[key]?.filter((path) => !recorded[key].includes(path)) ?? [];
    if (added.length > 0)
      recorded[key] = newest([...recorded[key], ...added], MAX_PATHS_BYTES, (path) => path.length + 3);
  }
}

export function resultOf(
  id: string,
  state: AgentState,
  ending: Pick<Ending, 'reason' | 'error' | 'answer'>,
): Result {
  const { reason, error, answer } = ending;
  const { steps, toolCalls, read, written } = state.recorded;
  const unread = state.role === 'thread' ? [] : state.edges.map((edge) => edge.result);
  const handedBack = answer?.source === 'report_turn';
  const report = answer
    ? [answer.text, handedBack && filesWritten(written), unreadReports(unread)].filter(Boolean).join('\n\n')
    : recordedWork(state, reason, error);
  return {
    id,
    agent: state.agent,
    status: statusFor(reason),
    stopReason: reason,
    ...(error !== undefined && { error }),
    report: state.role === 'child' ? clipBytes(report, MAX_REPORT_BYTES) : report,
    reportSource: answer?.source ?? 'recorded_work',
    ...(answer?.output !== undefined && { output: answer.output }),
    work: { steps, toolCalls, read, written },
    usage: resultUsage(state),
  };
}

/** The result of an agent of which only the task and the cause are known. */
export function bareResult(
  { id, agent, task }: { id: string; agent: string; task: string },
  reason: StopReason,
  error: string,
  usage: Usage = NO_USAGE,
): Result {
  return {
    id,
    agent,
    status: statusFor(reason),
    stopReason: reason,
    error,
    report: recordedWork({ task, recorded: noRecord(), children: [], edges: [] }, reason, error),
    reportSource: 'recorded_work',
    work: { steps: 0, toolCalls: 0, read: [], written: [] },
    usage,
  };
}
