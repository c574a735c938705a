import { msToNumber } from '@temporalio/common';
import type { ToolDefinition } from '../agents/definitions.ts';
import type { ToolRules } from '../core/activity-types.ts';
import type { Effect } from '../core/messages.ts';

const STRICTNESS: Record<Effect, number> = { read: 0, idempotent: 1, write: 2 };

/** The stricter of what a tool's rules were and what they are now. */
export function rulesOf(tool: ToolDefinition, before: { effect?: Effect; approval?: boolean }): ToolRules {
  const { effect: now = 'write', timeout = '30 minutes', usesWorkspace } = tool;
  const { effect: then = now, approval = false } = before;
  return {
    effect: STRICTNESS[now] > STRICTNESS[then] ? now : then,
    approval: approval || tool.approval === true,
    timeout: msToNumber(timeout),
    usesWorkspace,
  };
}
