import { ApplicationFailure } from '@temporalio/activity';
import type { Caller, Hook } from '../core/activity-types.ts';
import { callerExecution, scopeOf, type Host } from './host.ts';
import { safeMessage } from './redaction.ts';

export async function callHook(
  { catalog: { config } }: Host,
  { hook, ...caller }: Caller & { hook: Hook },
): Promise<void> {
  const scope = scopeOf(caller);
  try {
    if (hook.kind === 'approval') {
      await config.onApproval?.({ ...hook.approval, ...scope });
    } else {
      const [provider, model] = hook.model;
      const agentId = callerExecution().workflowId;
      await config.onUsage?.({
        id: hook.id,
        agentId,
        agent: caller.agent,
        provider,
        model,
        usage: hook.usage,
        ...scope,
      });
    }
  } catch (error) {
    throw ApplicationFailure.retryable(safeMessage(error), 'HookFailed');
  }
}
