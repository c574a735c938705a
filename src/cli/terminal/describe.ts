import type { ThreadEvent } from '../../core/events.ts';
import type { Result, Usage } from '../../core/result.ts';
import type { Approval } from '../../core/status.ts';
import type { Flags } from '../flags.ts';
import { toJson } from './output.ts';
import { suggest } from './suggest.ts';
import { oneLine } from './text.ts';

export const count = (tokens: number): string => String(Math.round(tokens)).replace(/\B(?=(\d{3})+$)/g, ',');
export const dollars = (usd: number): string => `$${usd.toFixed(usd < 1 ? 4 : 2)}`;

export function describeUsage({ weighted, usd, estimated }: Usage): string {
  return `${estimated ? 'about ' : ''}${count(weighted)} tokens${usd === undefined ? '' : `, ${dollars(usd)}`}`;
}

export function describeResult({ status, stopReason, error, usage }: Result): string {
  const why = stopReason === 'finished' || stopReason === status ? '' : ` (${stopReason})`;
  return `${status}${why}; ${describeUsage(usage)}${error ? `. ${oneLine(error, 400)}` : ''}`;
}

export function describeApproval(
  threadId: string,
  { id, agentId, tool, input }: Approval,
  flags: Flags,
): string {
  return [
    `${agentId} asks to run ${oneLine(tool)}: ${toJson(input)}`,
    `  ${suggest(['approve', threadId, id], flags)}    (or deny)`,
  ].join('\n');
}

/** A child's id starts with its thread's and a tag, which need not be repeated on every line. */
export function pathBelow(threadId: string, agentId: string): string {
  return agentId.startsWith(`${threadId}~`)
    ? agentId.slice(agentId.indexOf('/', threadId.length) + 1)
    : agentId;
}

/** One line for an event, or nothing for one that is too small to tell. */
export function describeEvent(threadId: string, event: ThreadEvent): string | undefined {
  switch (event.type) {
    case 'message':
      return `got a message: ${oneLine(event.text)}`;
    case 'rejected':
      return `refused: ${oneLine(event.reason, 400)}`;
    case 'run_started':
      return event.provenance === 'system' ? 'woke for a result' : undefined;
    case 'model_started':
      return { step: undefined, report: 'hands back', compaction: 'compacts its context' }[event.purpose];
    case 'model_finished':
      return event.text.trim() ? `says: ${oneLine(event.text)}` : undefined;
    case 'model_failed':
      return `model call failed: ${oneLine(event.error, 400)}`;
    case 'tool_call':
      return event.tool === 'spawn_subagent' ? undefined : oneLine(`${event.tool} ${toJson(event.input)}`);
    case 'tool_result':
      return event.isError ? oneLine(`${event.tool} failed: ${event.output}`, 240) : undefined;
    case 'approval_requested':
      return oneLine(`waits for approval ${event.approval.id} to run ${event.approval.tool}`, 240);
    case 'approval_answered':
      return oneLine(`was ${event.approved ? 'approved' : 'denied'}${event.by ? ` by ${event.by}` : ''}`);
    case 'child_started':
      return `started ${pathBelow(threadId, event.childId)} (${event.mode}): ${oneLine(event.task, 80)}`;
    case 'child_settled':
      return `heard from ${pathBelow(threadId, event.childId)}: ${describeResult(event.result)}`;
    case 'settled':
    case 'closed':
      return event.type;
    case 'notice':
    case 'run_finished':
    case 'text':
    case 'text_reset':
      return undefined;
  }
}
