import { createAnthropic } from '@ai-sdk/anthropic';
import { createOpenAI } from '@ai-sdk/openai';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { Format } from './types.ts';

export const API_KEY = 'sk-dummy-0123456789abcdefghijklmnop';

/** The first two are in the price table, and the third is not. */
export const MODEL_IDS = { anthropic: 'claude-sonnet-4-5', responses: 'gpt-5', chat: 'loopback-model' };

/** A model of the real provider package for a format, pointed at a loopback server. */
export function modelAt(
  baseURL: string,
  format: Format,
  { id = MODEL_IDS[format], apiKey = API_KEY } = {},
): LanguageModelV4 {
  switch (format) {
    case 'anthropic':
      return createAnthropic({ baseURL, apiKey })(id);
    case 'responses':
      return createOpenAI({ baseURL, apiKey }).responses(id);
    case 'chat':
      return createOpenAICompatible({ name: 'loopback', baseURL, apiKey, includeUsage: true })(id);
  }
}
