import { ActivityCancellationType, isCancellation } from '@temporalio/workflow';
import type { ModelInput, ModelOutcome, Purpose } from '../core/activity-types.ts';
import type { Go } from '../core/budget-policy.ts';
import type { ContextLog } from '../core/context-log.ts';
import { textOf } from '../core/messages.ts';
import { unitOf } from '../core/state-queries.ts';
import { costOf, NO_USAGE, tariffHash, worstUsage } from '../core/usage.ts';
import { activity } from './activities.ts';
import type { Agent } from './agent.ts';
import { withholdUnreadable } from './attachments.ts';

/** One attempt. The activity returns even when it is cancelled, so whatever else ends it means that it was lost. */
async function attempt(agent: Agent, input: ModelInput): Promise<ModelOutcome> {
  const { state, profile } = agent;
  const { heartbeatTimeout } = state.limits;
  try {
    return await activity('callModel', input, {
      summary: `${state.agent}: ${input.purpose === 'step' ? `step ${(state.run?.steps ?? 0) + 1}` : input.purpose}`,
      startToCloseTimeout: input.deadline === undefined ? '1 day' : input.deadline + heartbeatTimeout,
      heartbeatTimeout,
      retry: { maximumAttempts: 1 },
      cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
    });
  } catch (error) {
    const failure = { kind: 'failure', cause: 'transient' } as const;
    if (isCancellation(error))
      return { ...failure, error: 'The call was cancelled before it began.', usage: NO_USAGE };
    const usage = worstUsage(input.inputTokens, input.outputCap, profile.tariff);
    return { ...failure, error: 'The call was lost with its worker.', usage, unbilled: true };
  }
}

/** Makes the call that a hold was taken for, and replaces the hold with the charge. */
export async function callModel(
  agent: Agent,
  request: ContextLog,
  purpose: Purpose,
  go: Go,
  deadline?: number,
): Promise<ModelOutcome> {
  const { state, profile } = agent;
  const call = ++state.counters.calls;
  const id = `${state.path}:call-${state.assignment}.${call}`;
  const { tariff } = profile;
  const input: ModelInput = {
    ...agent.caller,
    id,
    call,
    purpose,
    request: request.ref,
    outputCap: go.outputCap,
    inputTokens: go.inputTokens,
    unit: tariff.unit,
    tariff: tariffHash(tariff),
    deadline,
  };
  const made: { outcome?: ModelOutcome } = {};
  agent.request = request;
  agent.emit({ type: 'model_started', call, purpose });
  const calling = agent.jobs.start('interruptible', async () => {
    made.outcome = await attempt(agent, input);
  });
  agent.react();
  await calling;
  const outcome = made.outcome as ModelOutcome;
  const { usage } = outcome;

  agent.request = undefined;
  agent.ledger.endCall(costOf(usage, unitOf(state)));
  agent.addUsage(usage);
  if (outcome.unbilled && profile.hooks.usage)
    state.hooks.push({ kind: 'usage', id, model: profile.model, usage });
  if (outcome.kind === 'failure') {
    if (outcome.unreadable) withholdUnreadable(agent, outcome.unreadable);
    agent.emit({ type: 'model_failed', call, error: outcome.error, usage });
    return outcome;
  }
  agent.emit({
    type: 'model_finished',
    call,
    text: purpose === 'compaction' ? '' : textOf(outcome.content),
    usage,
  });
  if (state.run) state.run.retry = undefined;
  if (purpose === 'step') {
    const tokens = usage.input + usage.cachedInput + usage.cacheWrite + (outcome.reasoningTokens ?? 0);
    state.count = {
      ref: request.ref,
      tokens,
      bytes: request.bytes,
      cached: usage.cachedInput + usage.cacheWrite > 0,
    };
  }
  return outcome;
}
