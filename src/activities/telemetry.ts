import { SpanStatusCode, trace, type Attributes } from '@opentelemetry/api';
import { Context } from '@temporalio/activity';
import type { Caller, ModelInput, ModelOutcome } from '../core/activity-types.ts';
import { callerExecution } from './host.ts';

export interface CallSpan {
  set(attributes: Attributes): void;
  fail(type: string): void;
}

/** Spans hold names and numbers only: no prompt, argument or output. They cost nothing until an SDK is registered. */
export function inSpan<T>(
  name: string,
  caller: Caller,
  attributes: Attributes,
  work: (span: CallSpan) => Promise<T>,
): Promise<T> {
  const identity = {
    'gen_ai.agent.name': caller.agent,
    'gen_ai.agent.id': callerExecution().workflowId,
    'gen_ai.conversation.id': caller.threadId,
  };
  return trace
    .getTracer('durable-subagents')
    .startActiveSpan(name, { attributes: { ...attributes, ...identity } }, async (span) => {
      try {
        return await work({
          set: (more) => void span.setAttributes(more),
          fail: (type) =>
            void span.setAttribute('error.type', type).setStatus({ code: SpanStatusCode.ERROR }),
        });
      } finally {
        span.end();
      }
    });
}

/** An SDK sends spans in batches, and a process often exits as soon as its worker has drained. */
export async function flushSpans(): Promise<void> {
  type Provider = { getDelegate?(): Provider; forceFlush?(): Promise<void> };
  const provider = trace.getTracerProvider() as Provider;
  await (provider.getDelegate?.() ?? provider).forceFlush?.();
}

export function recordModelCall(span: CallSpan, { agent, purpose }: ModelInput, outcome: ModelOutcome): void {
  const { input, cachedInput, cacheWrite, output } = outcome.usage;
  span.set({
    'gen_ai.usage.input_tokens': input + cachedInput + cacheWrite,
    'gen_ai.usage.output_tokens': output,
  });
  if (outcome.kind === 'failure') span.fail(outcome.cause);

  const meter = Context.current().metricMeter;
  const tags = { agent, purpose, outcome: outcome.kind === 'reply' ? 'ok' : outcome.cause };
  meter.createCounter('subagents_steps', undefined, 'Attempts at a model call').add(1, tags);
  const tokens = meter.createCounter('subagents_tokens', undefined, 'Tokens charged, by class');
  for (const [name, count] of Object.entries({
    input,
    cached_input: cachedInput,
    cache_write: cacheWrite,
    output,
  })) {
    if (count > 0) tokens.add(count, { agent, class: name });
  }
}
