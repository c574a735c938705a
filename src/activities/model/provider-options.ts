import type { JSONObject, LanguageModelV4, SharedV4ProviderOptions } from '@ai-sdk/provider';

const LEAST_THINKING = 1_024;
const LEAST_ANSWER = 1_024;
/** Where a thinking budget is set that the provider package adds on top of `maxOutputTokens`. */
const THINKING = { anthropic: 'thinking', bedrock: 'reasoningConfig', amazonBedrock: 'reasoningConfig' };
/** Options that would replace the output cap on the wire. */
const OTHER_CAPS = ['maxCompletionTokens', 'max_completion_tokens', 'max_tokens', 'max_output_tokens'];

function manualThinking(
  options: SharedV4ProviderOptions = {},
): { provider: string; key: string; setting: JSONObject; budget: number } | undefined {
  for (const [provider, key] of Object.entries(THINKING)) {
    const setting = options[provider]?.[key] as JSONObject | undefined;
    if (setting?.type === 'enabled')
      return { provider, key, setting, budget: Number(setting.budgetTokens ?? LEAST_THINKING) };
  }
  return undefined;
}

export function thinkingBudget(options: SharedV4ProviderOptions | undefined): number {
  return manualThinking(options)?.budget ?? 0;
}

export interface WireOptions {
  maxOutputTokens: number;
  providerOptions: SharedV4ProviderOptions;
  /** Goes on the messages that end a prefix worth caching. */
  cacheMark?: SharedV4ProviderOptions;
}

/** The user's options, with caching on, nothing stored at the provider, and all output inside the cap. */
export function wireOptions(
  model: LanguageModelV4,
  given: SharedV4ProviderOptions = {},
  outputCap: number,
  cacheKey: string,
): WireOptions {
  const providerOptions = Object.fromEntries(
    Object.entries(given).map(([name, options]) => [
      name,
      Object.fromEntries(Object.entries(options).filter(([key]) => !OTHER_CAPS.includes(key))),
    ]),
  ) as SharedV4ProviderOptions;
  const wire: WireOptions = { maxOutputTokens: outputCap, providerOptions };

  const thinking = manualThinking(given);
  if (thinking) {
    const budgetTokens = Math.min(thinking.budget, outputCap - LEAST_ANSWER);
    const fits = budgetTokens >= LEAST_THINKING;
    const setting = fits ? { ...thinking.setting, budgetTokens } : { type: 'disabled' };
    providerOptions[thinking.provider] = { ...providerOptions[thinking.provider], [thinking.key]: setting };
    if (fits) wire.maxOutputTokens -= budgetTokens;
  }
  if (/anthropic|\.messages$/.test(model.provider)) {
    const { cacheControl = { type: 'ephemeral' }, ...rest } = providerOptions.anthropic ?? {};
    providerOptions.anthropic = rest;
    if (cacheControl) wire.cacheMark = { anthropic: { cacheControl } };
  }
  if (/^(openai|azure)\.|\.responses$/.test(model.provider)) {
    const key = model.provider.startsWith('azure.responses') && providerOptions.azure ? 'azure' : 'openai';
    providerOptions[key] = { store: false, promptCacheKey: cacheKey, ...providerOptions[key] };
  }
  return wire;
}
