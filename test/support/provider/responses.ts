import { isSystem, openaiErrors, systemOf, textOf, userMessages } from './openai.ts';
import { Refusal, type Answer, type Body, type Message, type Wire, type WireEvent } from './types.ts';

function messagesOf(items: Body[]): Message[] {
  const messages: Message[] = [];
  // One turn of the model is several items in a row.
  const turn = () => {
    if (messages.at(-1)?.role !== 'assistant')
      messages.push({ role: 'assistant', text: '', toolCalls: [], reasoning: [] });
    return messages.at(-1) as Required<Message>;
  };
  for (const item of items) {
    if (item.type === 'item_reference' || (item.type === 'reasoning' && !item.encrypted_content))
      throw new Refusal(`item ${item.id} was not found: this server stores nothing`);
    if (item.type === 'reasoning')
      turn().reasoning.push({ text: textOf(item.summary), signature: item.encrypted_content });
    else if (item.type === 'function_call')
      turn().toolCalls.push({ id: item.call_id, name: item.name, arguments: item.arguments });
    else if (item.type === 'function_call_output')
      messages.push({ role: 'tool', text: textOf(item.output), callId: item.call_id });
    else if (item.role === 'assistant') turn().text += textOf(item.content);
    else if (!isSystem(item)) messages.push(...userMessages(item.content));
  }
  return messages;
}

function* output({ id, reasoning, deltas, toolCalls }: Answer, body: Body): Generator<WireEvent> {
  let index = 0;
  function* item(start: Body, inner: [data: object, delta?: string][], end: object) {
    const place = { output_index: index++ };
    yield { data: { type: 'response.output_item.added', ...place, item: start } };
    for (const [data, delta] of inner) yield { data: { ...data, ...place, item_id: start.id }, delta };
    yield { data: { type: 'response.output_item.done', ...place, item: { ...start, ...end } } };
  }
  if (reasoning) {
    const { text, signature } = reasoning;
    const asked = body.include?.includes('reasoning.encrypted_content');
    yield* item(
      { type: 'reasoning', id: `rs_${id}` },
      [
        [{ type: 'response.reasoning_summary_part.added', summary_index: 0 }],
        [{ type: 'response.reasoning_summary_text.delta', summary_index: 0, delta: text }, text],
        [{ type: 'response.reasoning_summary_part.done', summary_index: 0 }],
      ],
      { summary: [{ type: 'summary_text', text }], encrypted_content: asked ? signature : null },
    );
  }
  if (deltas.length > 0)
    yield* item(
      { type: 'message', id: `msg_${id}`, role: 'assistant' },
      deltas.map((delta) => [{ type: 'response.output_text.delta', content_index: 0, delta }, delta]),
      { status: 'completed', content: [{ type: 'output_text', text: deltas.join(''), annotations: [] }] },
    );
  for (const call of toolCalls)
    yield* item(
      { type: 'function_call', id: `fc_${id}_${index}`, call_id: call.id, name: call.name, arguments: '' },
      [[{ type: 'response.function_call_arguments.delta', delta: call.arguments }, call.arguments]],
      { status: 'completed', arguments: call.arguments },
    );
}

export const responses: Wire = {
  path: '/v1/responses',
  ...openaiErrors,

  parse(body) {
    if (body.max_output_tokens < 16) throw new Refusal('max_output_tokens must be at least 16');
    return {
      system: body.instructions ?? systemOf(body.input),
      messages: messagesOf(body.input),
      tools: (body.tools ?? []).map(({ name, description, parameters }: Body) => ({
        name,
        description,
        schema: parameters,
      })),
      toolChoice: body.tool_choice?.name ?? body.tool_choice ?? 'auto',
      maxTokens: body.max_output_tokens,
    };
  },

  *events(answer, body) {
    const { id, model, finish, usage } = answer;
    const response = { id: `resp_${id}`, model, created_at: 1 };
    yield { data: { type: 'response.created', response } };
    yield* output(answer, body);
    const reason = { length: 'max_output_tokens', 'content-filter': 'content_filter' }[finish as string];
    yield {
      data: {
        type: reason ? 'response.incomplete' : 'response.completed',
        response: {
          ...response,
          incomplete_details: reason ? { reason } : null,
          usage: usage && {
            input_tokens: usage.input + usage.cachedInput + usage.cacheWrite,
            input_tokens_details: { cached_tokens: usage.cachedInput, cache_write_tokens: usage.cacheWrite },
            output_tokens: usage.output,
            output_tokens_details: { reasoning_tokens: 0 },
          },
        },
      },
    };
  },
};
