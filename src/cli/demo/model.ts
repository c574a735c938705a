import { setTimeout as sleep } from 'node:timers/promises';
import type {
  LanguageModelV4,
  LanguageModelV4CallOptions,
  LanguageModelV4StreamPart,
} from '@ai-sdk/provider';
import { decide } from './rules.ts';

/** Slow enough for a person to see the tree grow. */
const PAUSE = 120;

const tokensIn = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);

async function* reply(options: LanguageModelV4CallOptions): AsyncGenerator<LanguageModelV4StreamPart> {
  const { text, calls = [] } = decide(options);
  await sleep(PAUSE, undefined, { signal: options.abortSignal });
  if (text) {
    yield { type: 'text-start', id: 'text' };
    yield { type: 'text-delta', id: 'text', delta: text };
    yield { type: 'text-end', id: 'text' };
  }
  for (const [index, { tool, input }] of calls.entries()) {
    const toolCallId = `call_${options.prompt.length}_${index}`;
    yield { type: 'tool-call', toolCallId, toolName: tool, input: JSON.stringify(input) };
  }
  const [input, output] = [tokensIn([options.prompt, options.tools]), tokensIn([text, calls])];
  yield {
    type: 'finish',
    finishReason: { unified: calls.length > 0 ? 'tool-calls' : 'stop', raw: undefined },
    usage: {
      inputTokens: { total: input, noCache: input, cacheRead: 0, cacheWrite: 0 },
      outputTokens: { total: output, text: output, reasoning: 0 },
    },
  };
}

/** Not a language model: fixed rules behind a model's interface, billing one token for four characters. */
export const demoModel: LanguageModelV4 = {
  specificationVersion: 'v4',
  provider: 'demo',
  modelId: 'rule-based',
  supportedUrls: {},
  doGenerate: () => Promise.reject(new Error('The demo model only streams.')),
  doStream: async (options) => ({ stream: ReadableStream.from(reply(options)) }),
};
