import { isSystem, openaiErrors, systemOf, textOf, userMessages } from './openai.ts';
import type { Body, Message, Tokens, ToolCall, Wire } from './types.ts';

const FINISH_REASONS = {
  stop: 'stop',
  'tool-calls': 'tool_calls',
  length: 'length',
  'content-filter': 'content_filter',
};

function messagesOf(item: Body): Message[] {
  if (isSystem(item)) return [];
  if (item.role === 'user') return userMessages(item.content);
  const text = textOf(item.content);
  if (item.role === 'tool') return [{ role: 'tool', text, callId: item.tool_call_id }];
  return [
    {
      role: 'assistant',
      text,
      toolCalls: (item.tool_calls ?? []).map((call: Body) => ({ id: call.id, ...call.function })),
      reasoning: item.reasoning_content ? [{ text: item.reasoning_content }] : [],
    },
  ];
}

function usageOf({ input, cachedInput, cacheWrite, output }: Tokens) {
  const prompt = input + cachedInput + cacheWrite;
  return {
    prompt_tokens: prompt,
    completion_tokens: output,
    total_tokens: prompt + output,
    prompt_tokens_details: { cached_tokens: cachedInput },
  };
}

const callOf = ({ id, ...call }: ToolCall, index: number) => ({
  index,
  id,
  type: 'function',
  function: call,
});

export const chat: Wire = {
  path: '/v1/chat/completions',
  ...openaiErrors,

  parse: (body) => ({
    system: systemOf(body.messages),
    messages: body.messages.flatMap(messagesOf),
    tools: (body.tools ?? []).map(({ function: tool }: Body) => ({
      name: tool.name,
      description: tool.description,
      schema: tool.parameters,
    })),
    toolChoice: body.tool_choice?.function?.name ?? body.tool_choice ?? 'auto',
    maxTokens: body.max_completion_tokens ?? body.max_tokens,
  }),

  *events({ id, model, reasoning, deltas, toolCalls, finish, usage }, body) {
    const head = { id, model, object: 'chat.completion.chunk', created: 1 };
    const chunk = (delta: object, reason: string | null = null) => ({
      ...head,
      choices: [{ index: 0, delta, finish_reason: reason }],
    });
    yield { data: chunk({ role: 'assistant' }) };
    if (reasoning) yield { data: chunk({ reasoning_content: reasoning.text }), delta: reasoning.text };
    for (const delta of deltas) yield { data: chunk({ content: delta }), delta };
    for (const [index, call] of toolCalls.entries())
      yield { data: chunk({ tool_calls: [callOf(call, index)] }), delta: call.arguments };
    yield { data: chunk({}, FINISH_REASONS[finish]) };
    if (usage && body.stream_options?.include_usage)
      yield { data: { ...head, choices: [], usage: usageOf(usage) } };
    yield { data: '[DONE]' };
  },

  whole: ({ id, model, deltas, toolCalls, finish, usage }) => ({
    id,
    model,
    object: 'chat.completion',
    created: 1,
    choices: [
      {
        index: 0,
        message: { role: 'assistant', content: deltas.join('') || null, tool_calls: toolCalls.map(callOf) },
        finish_reason: FINISH_REASONS[finish],
      },
    ],
    usage: usage && usageOf(usage),
  }),
};
