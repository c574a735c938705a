import type { Meter } from './meter.ts';
import type { ProviderRequest } from './request.ts';
import type { Answer, ReplyOptions } from './types.ts';

/** Cuts a reply at the request's output cap, as a real model is cut. */
export function answerFor(request: ProviderRequest, reply: ReplyOptions, meter: Meter): Answer {
  const cap = request.maxTokens ?? Infinity;
  let output = 0;
  let cut = false;
  const emit = (text: string) => {
    const kept = cut ? '' : meter.fit(text, cap - output);
    cut ||= kept !== text;
    output += meter.count(kept);
    return kept;
  };

  const id = String(request.index);
  const reasoning = reply.reasoning && {
    text: emit(reply.reasoning.text),
    signature: reply.reasoning.signature ?? `signature-${id}`,
  };
  const deltas = [reply.text ?? []].flat().map(emit).filter(Boolean);
  const toolCalls = (reply.toolCalls ?? []).flatMap((call, index) =>
    cut
      ? []
      : {
          id: call.id ?? `call_${id}_${index}`,
          name: call.name,
          arguments: emit(call.arguments ?? JSON.stringify(call.input ?? {})),
        },
  );
  return {
    id,
    model: request.body.model,
    reasoning,
    deltas,
    toolCalls,
    finish: cut ? 'length' : (reply.finish ?? (toolCalls.length > 0 ? 'tool-calls' : 'stop')),
    usage: { ...request.billed, output: Math.max(1, output), ...reply.usage },
  };
}
