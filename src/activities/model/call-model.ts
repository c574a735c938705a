import type { LanguageModelV4, LanguageModelV4CallOptions } from '@ai-sdk/provider';
import { Context } from '@temporalio/activity';
import type { ModelInput, ModelOutcome, Profile } from '../../core/activity-types.ts';
import { MIB } from '../../core/limits.ts';
import type { Head } from '../../core/messages.ts';
import { jsonBytes } from '../../core/text.ts';
import { NO_USAGE, tariffHash, worstUsage, type Tariff } from '../../core/usage.ts';
import { readFiles } from '../files.ts';
import { callHook } from '../hooks.ts';
import { callerExecution, scopeOf, type Host } from '../host.ts';
import { tariffOf } from '../prices.ts';
import { untilAborted, within } from '../../core/racing.ts';
import { safeMessage, secretsOf } from '../redaction.ts';
import { inSpan, recordModelCall } from '../telemetry.ts';
import { chargeFor } from './charge.ts';
import { classify, Interrupted, type Stage } from './failures.ts';
import { startTextHeartbeats, type TextHeartbeats } from './live-text.ts';
import { checkOutput, planCalls } from './plans.ts';
import { callOptions, loadContext } from './request.ts';
import { ReplyBuilder } from './stream.ts';
import { watcherCheck } from './watchers.ts';

const MAX_REPLY_BYTES = 1.25 * MIB;
const HOOK_TIME = 2_000;

/** What is known of an attempt as it goes, for when it fails. */
interface Attempt {
  stage: Stage;
  abort: AbortController;
  /** Restarted by every part of the stream. */
  silence: NodeJS.Timeout;
  text: TextHeartbeats;
  /** Whether its workflow runs on another worker, which is then the one that hears of watchers. */
  remote: boolean;
  model?: LanguageModelV4;
  tariff?: Tariff;
}

async function readStream(
  attempt: Attempt,
  model: LanguageModelV4,
  options: LanguageModelV4CallOptions,
  live: boolean,
): Promise<ReplyBuilder> {
  const reply = new ReplyBuilder();
  const { signal } = attempt.abort;
  signal.throwIfAborted();
  attempt.stage = 'connecting';
  const { stream } = await model.doStream({ ...options, abortSignal: signal });
  attempt.stage = 'accepted';
  for await (const part of stream) {
    signal.throwIfAborted();
    attempt.silence.refresh();
    reply.take(part);
    if (!reply.isEmpty) attempt.stage = 'streaming';
    if (live && part.type === 'text-delta') attempt.text.update(reply.text);
  }
  return reply;
}

async function call(host: Host, input: ModelInput, attempt: Attempt): Promise<ModelOutcome> {
  const { catalog } = host;
  const { signal } = attempt.abort;
  const scope = scopeOf(input);
  const agent = catalog.agent(input.agent);
  // A lookup of a tenant's key, or of the context, may well succeed next time.
  const passing = (what: string) => (error: unknown) =>
    Promise.reject(new Interrupted(`${what}: ${safeMessage(error)}`));
  const model = await untilAborted(
    signal,
    catalog.model(agent, scope).catch(passing('The model could not be chosen')),
  );
  const tariff = tariffOf(catalog, agent, model, input.unit);
  Object.assign(attempt, { model, tariff });
  if (tariffHash(tariff) !== input.tariff) {
    return {
      kind: 'failure',
      cause: 'repriced',
      error: "The model's price has changed.",
      retryAfter: 0,
      usage: NO_USAGE,
    };
  }

  const { log, missed } = await loadContext(host, input.request, signal).catch(
    passing('The context could not be loaded'),
  );
  const { messages } = log;
  attempt.remote = missed;
  const { files, unreadable } = await untilAborted(signal, readFiles(host, messages, scope));
  if (unreadable.length > 0) {
    const error = 'An attached file could not be read.';
    return { kind: 'failure', cause: 'transient', error, retryAfter: 0, unreadable, usage: NO_USAGE };
  }
  const options = callOptions(input, { agent, model, messages, files });
  const reply = await untilAborted(
    signal,
    readStream(attempt, model, options, input.purpose !== 'compaction'),
  );

  const { unified = 'interrupted', raw } = reply.finish?.reason ?? {};
  if (!reply.finish || unified === 'interrupted' || unified === 'error' || (unified === 'other' && !raw)) {
    throw new Interrupted("The provider's stream ended before the reply did.");
  }
  const { content } = reply;
  const cut = unified === 'length';
  const usage = await chargeFor(reply.finish.usage, { input, tariff, messages, content, cut });
  if (jsonBytes(content) > MAX_REPLY_BYTES) {
    return {
      kind: 'failure',
      cause: 'fatal',
      error: 'The reply is larger than 1.25 MiB, which is the limit.',
      usage,
    };
  }
  const calls = input.purpose === 'step' ? content.filter((part) => part.type === 'tool-call') : [];
  return {
    kind: 'reply',
    content,
    finish: cut || unified === 'content-filter' ? unified : 'stop',
    plans: await planCalls({ catalog, agent, scope, head: messages[0] as Head, cut }, calls),
    output:
      calls.length === 0 && input.purpose !== 'compaction' ? await checkOutput(agent, reply.text) : undefined,
    reasoningTokens: reply.finish.usage.outputTokens.reasoning || undefined,
    usage,
  };
}

/** An attempt that may have been billed is charged its whole hold. */
async function failureOf(
  error: unknown,
  input: ModelInput,
  { stage, abort, model, tariff }: Attempt,
): Promise<ModelOutcome> {
  const { billed, ...failure } = classify(
    abort.signal.aborted ? abort.signal.reason : error,
    stage,
    model ? await secretsOf(model) : [],
  );
  abort.abort();
  return {
    ...failure,
    usage: billed && tariff ? worstUsage(input.inputTokens, input.outputCap, tariff) : NO_USAGE,
  };
}

/** False if the workflow must see to it that `onUsage` hears of this attempt. */
async function reportUsage(
  host: Host,
  input: ModelInput,
  model: Profile['model'] | undefined,
  { usage }: ModelOutcome,
): Promise<boolean> {
  if (!host.catalog.config.onUsage) return true;
  if (!model) return false;
  const agentId = callerExecution().workflowId;
  const called = callHook(host, { ...input, agentId, hook: { kind: 'usage', id: input.id, model, usage } });
  return (
    (await within(
      HOOK_TIME,
      called.then(
        () => true,
        () => false,
      ),
    )) ?? false
  );
}

/** One attempt at a model call. It never throws: whatever happens, the workflow is told what to charge. */
export async function callModel(host: Host, input: ModelInput): Promise<ModelOutcome> {
  const context = Context.current();
  const isWatched = watcherCheck(host, input.threadId);
  const { streamTimeout } = host.catalog.limits;
  const abort = new AbortController();
  const interrupt = (why: string, retryAfter?: number): void => abort.abort(new Interrupted(why, retryAfter));
  const attempt: Attempt = {
    stage: 'preparing',
    abort,
    silence: setTimeout(
      interrupt,
      streamTimeout,
      `The provider sent nothing for ${streamTimeout / 1000} s (streamTimeout).`,
    ),
    text: startTextHeartbeats(input.call, () => isWatched(attempt.remote)),
    remote: false,
  };
  const deadline =
    input.deadline === undefined
      ? undefined
      : setTimeout(interrupt, input.deadline, 'The report took too long (reportTimeout).');
  context.cancelled.catch(() =>
    context.cancellationDetails?.cancelRequested
      ? interrupt('The call was cancelled.')
      : interrupt('The worker that made the call stopped.', 0),
  );

  try {
    return await inSpan('chat', input, { 'gen_ai.operation.name': 'chat' }, async (span) => {
      const outcome = await call(host, input, attempt).catch((error: unknown) =>
        failureOf(error, input, attempt),
      );
      const { model } = attempt;
      span.set({ 'gen_ai.provider.name': model?.provider, 'gen_ai.request.model': model?.modelId });
      recordModelCall(span, input, outcome);
      const reported = await reportUsage(host, input, model && [model.provider, model.modelId], outcome);
      return reported ? outcome : { ...outcome, unbilled: true };
    });
  } finally {
    clearTimeout(attempt.silence);
    clearTimeout(deadline);
    attempt.text.stop();
  }
}
