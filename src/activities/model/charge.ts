import type { LanguageModelV4Usage } from '@ai-sdk/provider';
import type { ModelInput } from '../../core/activity-types.ts';
import { hasFiles, type AssistantPart, type Message } from '../../core/messages.ts';
import type { Usage } from '../../core/result.ts';
import { priceTokens, worstUsage, type Tariff } from '../../core/usage.ts';
import { cautiousCount, framingOf } from '../tokens.ts';

function known(count: number | undefined): number {
  return count !== undefined && Number.isFinite(count) && count > 0 ? Math.ceil(count) : 0;
}

/** What a complete reply costs: the provider's own figures, and a cautious estimate for any that it leaves out. */
export async function chargeFor(
  { inputTokens, outputTokens }: LanguageModelV4Usage,
  call: { input: ModelInput; tariff: Tariff; messages: Message[]; content: AssistantPart[]; cut: boolean },
): Promise<Usage> {
  const { input, tariff, messages, content } = call;
  const cachedInput = known(inputTokens.cacheRead);
  const cacheWrite = known(inputTokens.cacheWrite);
  const total = known(inputTokens.total) || known(inputTokens.noCache) + cachedInput + cacheWrite;
  // No request is free, so an input of zero means that nothing was reported.
  const hasOutput =
    known(outputTokens.total) > 0 || (total > 0 && outputTokens.total === 0 && content.length === 0);
  const guessed = async (): Promise<number> =>
    call.cut
      ? input.outputCap
      : Math.min(input.outputCap, await cautiousCount([{ role: 'assistant', content }]));
  const output = hasOutput ? known(outputTokens.total) : await guessed();

  if (total > 0) {
    return priceTokens(
      { input: Math.max(0, total - cachedInput - cacheWrite), cachedInput, cacheWrite, output },
      tariff,
      !hasOutput,
    );
  }
  const attached = messages.some((message) => hasFiles({ message }));
  const estimate = attached ? Infinity : framingOf(messages) + (await cautiousCount(messages));
  return worstUsage(Math.min(input.inputTokens, estimate), output, tariff);
}
