import { Refusal, type Answer, type Body, type Message, type Wire, type WireEvent } from './types.ts';

const STOP_REASONS = {
  stop: 'end_turn',
  'tool-calls': 'tool_use',
  length: 'max_tokens',
  'content-filter': 'refusal',
};
const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

const blocksOf = (content: Body): Body[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);
const textOf = (blocks: Body[]) => blocks.map((block) => block.text ?? '').join('');
const marked = (block: Body) => Boolean(block.cache_control);

function messagesOf(turn: Body): Message[] {
  const blocks = blocksOf(turn.content);
  if (blocks.length === 0) throw new Refusal('messages must have content');
  if (blocks.some((block) => block.type === 'text' && !block.text.trim()))
    throw new Refusal('text blocks must not be blank');
  if (turn.role === 'assistant') {
    const ofType = (type: string) => blocks.filter((block) => block.type === type);
    return [
      {
        role: 'assistant',
        text: textOf(blocks),
        toolCalls: ofType('tool_use').map(({ id, name, input }) => {
          if (input?.constructor !== Object) throw new Refusal('tool_use.input must be an object');
          return { id, name, arguments: JSON.stringify(input) };
        }),
        reasoning: ofType('thinking').map(({ thinking, signature }) => ({ text: thinking, signature })),
        breakpoint: blocks.some(marked),
      },
    ];
  }
  return blocks.map((block) => {
    const breakpoint = marked(block);
    if (block.type === 'tool_result')
      return { role: 'tool', text: textOf(blocksOf(block.content)), callId: block.tool_use_id, breakpoint };
    return { role: 'user', text: block.text ?? '', file: block.source, breakpoint };
  });
}

function* content(answer: Answer): Generator<WireEvent> {
  let index = 0;
  function* block(start: object, deltas: [delta: object, text?: string][]): Generator<WireEvent> {
    yield { data: { type: 'content_block_start', index, content_block: start } };
    for (const [delta, text] of deltas)
      yield { data: { type: 'content_block_delta', index, delta }, delta: text };
    yield { data: { type: 'content_block_stop', index: index++ } };
  }
  if (answer.reasoning) {
    const { text, signature } = answer.reasoning;
    yield* block({ type: 'thinking', thinking: '' }, [
      [{ type: 'thinking_delta', thinking: text }, text],
      [{ type: 'signature_delta', signature }],
    ]);
  }
  if (answer.deltas.length > 0)
    yield* block(
      { type: 'text', text: '' },
      answer.deltas.map((text) => [{ type: 'text_delta', text }, text]),
    );
  for (const { id, name, arguments: json } of answer.toolCalls)
    yield* block({ type: 'tool_use', id, name, input: {} }, [
      [{ type: 'input_json_delta', partial_json: json }, json],
    ]);
}

export const anthropic: Wire = {
  path: '/v1/messages',

  parse(body) {
    const thinking = body.thinking?.budget_tokens;
    if (!(body.max_tokens >= 1)) throw new Refusal('max_tokens must be at least 1');
    if (thinking < 1024 || thinking >= body.max_tokens)
      throw new Refusal('thinking.budget_tokens must be at least 1024 and less than max_tokens');
    const system = blocksOf(body.system);
    const messages: Message[] = body.messages.flatMap(messagesOf);
    const last = messages.at(-1);
    if (last && marked(body)) last.breakpoint = true;
    if (system.filter(marked).length + messages.filter((message) => message.breakpoint).length > 4)
      throw new Refusal('at most 4 blocks may have cache_control');
    const choice = body.tool_choice ?? { type: 'auto' };
    return {
      system: system.map((block) => block.text).join('\n'),
      systemBreakpoint: system.some(marked),
      messages,
      tools: (body.tools ?? []).map((tool: Body) => ({
        name: tool.name,
        description: tool.description,
        schema: tool.input_schema,
      })),
      toolChoice: choice.name ?? (choice.type === 'any' ? 'required' : choice.type),
      maxTokens: body.max_tokens,
    };
  },

  *events(answer) {
    const { id, model, usage } = answer;
    // The format cannot leave usage out, so a gateway that does not know it sends zeros.
    const input = {
      input_tokens: usage?.input ?? 0,
      cache_read_input_tokens: usage?.cachedInput ?? 0,
      cache_creation_input_tokens: usage?.cacheWrite ?? 0,
    };
    const message = { id, model, type: 'message', role: 'assistant', content: [] };
    yield { data: { type: 'message_start', message: { ...message, usage: { ...input, output_tokens: 0 } } } };
    yield* content(answer);
    yield {
      data: {
        type: 'message_delta',
        delta: { stop_reason: STOP_REASONS[answer.finish], stop_sequence: null },
        usage: { ...input, output_tokens: usage?.output ?? 0 },
      },
    };
    yield { data: { type: 'message_stop' } };
  },

  error: ({ status, code, message }) => ({
    type: 'error',
    error: { type: code ?? ERROR_TYPES[status] ?? 'api_error', message },
  }),

  tooLong: (tokens, window) => ({
    status: 400,
    message: `prompt is too long: ${tokens} tokens > ${window} maximum`,
  }),
};
