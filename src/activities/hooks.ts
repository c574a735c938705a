import { ApplicationFailure } from '@temporalio/activity';
import type { Hook, HookCaller } from '../core/activity-types.ts';
import { scopeOf, type Host } from './host.ts';
import { safeMessage } from './redaction.ts';

export async function callHook(
  { catalog: { config } }: Host,
  { hook, agentId, ...caller }: HookCaller & { hook: Hook },
): Promise<void> {
  const scope = scopeOf(caller);
  try {
    if (hook.kind === 'approval') {
      await config.onApproval?.({ ...hook.approval, ...scope });
    } else {
      const [provider, model] = hook.model;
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
