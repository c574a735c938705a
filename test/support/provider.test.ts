import { generateText, streamText, tool, type ModelMessage } from 'ai';
import { describe, expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { prose } from './prose.ts';
import { call, FORMATS, modelAt, Provider, type Format, type ProviderOptions } from './provider.ts';
import { gate, until } from './waiting.ts';

const tools = { look: tool({ description: 'Look.', inputSchema: z.object({ at: z.string() }) }) };
const providerOptions = { openai: { store: false }, anthropic: { cacheControl: { type: 'ephemeral' } } };

async function start(format: Format, options: ProviderOptions) {
  const provider = await Provider.start(options);
  onTestFinished(() => provider.stop());
  const model = modelAt(provider.url, format);
  async function ask(prompt: string | ModelMessage[], settings = {}) {
    const errors: unknown[] = [];
    const onError = ({ error }: { error: unknown }) => void errors.push(error);
    const stream = streamText({ model, prompt, tools, providerOptions, maxRetries: 0, onError, ...settings });
    await stream.consumeStream({ onError: (error) => errors.push(error) });
    return { stream, errors };
  }
  return { provider, model, ask };
}

describe.each(FORMATS)('the loopback provider, as %s', (format) => {
  test('carries reasoning, text and a tool call both ways, and reports what it bills', async () => {
    const reply = {
      ...call('look', { at: 'sky' }),
      text: ['I ', 'look.'],
      reasoning: { text: 'Hm.', signature: 's' },
    };
    const { provider, ask } = await start(format, { respond: () => reply });
    const { stream, errors } = await ask('Hello', { instructions: 'Be brief.', maxOutputTokens: 500 });
    const [{ toolCallId, input }] = await stream.toolCalls;

    expect(errors).toEqual([]);
    expect([await stream.text, input, await stream.finishReason]).toEqual([
      'I look.',
      { at: 'sky' },
      'tool-calls',
    ]);
    expect(await stream.usage).toMatchObject({
      inputTokens: provider.bill.input,
      outputTokens: provider.bill.output,
    });
    expect(provider.requests[0]).toMatchObject({
      system: 'Be brief.',
      task: 'Hello',
      step: 1,
      maxTokens: 500,
    });

    const output = { type: 'text', value: 'blue' } as const;
    await ask(
      [
        { role: 'user', content: 'Hello' },
        ...(await stream.responseMessages),
        { role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName: 'look', output }] },
      ],
      { toolChoice: 'none' },
    );
    expect(provider.requests[1]).toMatchObject({
      step: 2,
      toolResults: ['blue'],
      toolChoice: 'none',
      tools: ['look'],
    });
    expect(provider.requests[1].messages[1].reasoning).toEqual([
      format === 'chat' ? { text: 'Hm.' } : reply.reasoning,
    ]);
  });

  test('cuts a reply at the output cap', async () => {
    const { provider, ask } = await start(format, { respond: () => prose(500, { script: 'japanese' }) });
    const { stream } = await ask('Hello', { maxOutputTokens: 100 });
    expect(await stream.finishReason).toBe('length');
    expect(provider.bill.output).toBe(100);
  });

  test('refuses, for nothing, what a real provider refuses', async () => {
    const { provider, model, ask } = await start(format, { respond: () => 'Hi.', window: 1000 });
    for (const prompt of [' ', 'half \ud83d', prose(2000)])
      expect((await ask(prompt)).errors[0]).toMatchObject({ statusCode: 400 });
    const user = { role: 'user', content: [{ type: 'text', text: 'Hello' }] };
    const unanswered = {
      role: 'assistant',
      content: [{ type: 'tool-call', toolCallId: 'a', toolName: 'look', input: {} }],
    };
    await expect(model.doStream({ prompt: [user, unanswered, user] })).rejects.toThrow('no result');
    expect(provider.problems).toHaveLength(3);
    expect(provider.bill.weighted).toBe(0);
  });

  test('sends an error with its headers', async () => {
    const error = { status: 429, message: 'Slow down.', headers: { 'retry-after': '3' } };
    const { ask } = await start(format, { respond: () => ({ error }) });
    expect((await ask('Hello')).errors[0]).toMatchObject({
      message: 'Slow down.',
      responseHeaders: error.headers,
    });
  });

  test.for(['cut', 'end', 'error'] as const)(
    'bills the part of a stream before the fault "%s"',
    async (fault) => {
      const { provider, ask } = await start(format, { respond: () => ({ text: ['four', 'more'], fault }) });
      const { stream, errors } = await ask('Hello');
      expect(errors.length > 0 || (await stream.finishReason) !== 'stop').toBe(true);
      expect(provider.requests[0]).toMatchObject({ outcome: 'faulted', billed: { output: 1 } });
    },
  );

  test('notices a client that hangs up on a held stream', async () => {
    const held = gate();
    const { provider, ask } = await start(format, { respond: () => ({ text: 'Hi.', pace: held.wait }) });
    const abort = new AbortController();
    const asked = ask('Hello', { abortSignal: abort.signal });
    await held.reached;
    abort.abort();
    await asked;
    await until(() => provider.requests[0].closedAt);
    expect(provider.requests[0].outcome).toBe('abandoned');
  });

  test('caches a prefix, and on Anthropic only when asked to', async () => {
    const { provider, ask } = await start(format, { respond: () => 'Hi.', caching: true });
    await ask(prose(2000));
    const { stream } = await ask(prose(2000));
    await ask(prose(2000), { providerOptions: {} });
    const [first, , third] = provider.requests;
    expect((await stream.usage).inputTokenDetails.cacheReadTokens).toBe(first.promptTokens);
    expect(first.billed.cacheWrite).toBe(format === 'anthropic' ? first.promptTokens : 0);
    expect(third.billed.cachedInput).toBe(format === 'anthropic' ? 0 : first.promptTokens);
  });
});

test('the loopback provider answers Chat Completions without a stream, and can keep no bodies', async () => {
  const { provider, model } = await start('chat', {
    respond: () => call('look', { at: 'sea' }),
    keepBodies: false,
  });
  const { toolCalls, usage } = await generateText({ model, tools, prompt: 'Hello' });
  expect(toolCalls[0].input).toEqual({ at: 'sea' });
  expect(usage.totalTokens).toBe(provider.bill.weighted);
  expect(provider.requests[0]).toMatchObject({ body: undefined, messages: [] });
});
