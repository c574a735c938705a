import { SubagentsError } from '../core/errors.ts';
import type { Model } from '../index.ts';

interface Provider {
  /** The variable that it cannot work without. */
  needs: string;
  load(id: string): Promise<Model>;
}

const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    needs: 'ANTHROPIC_API_KEY',
    load: async (id) => (await import('@ai-sdk/anthropic')).anthropic(id),
  },
  openai: {
    needs: 'OPENAI_API_KEY',
    load: async (id) => (await import('@ai-sdk/openai')).openai(id),
  },
  'openai-compatible': {
    needs: 'OPENAI_BASE_URL',
    load: async (id) =>
      (await import('@ai-sdk/openai-compatible')).createOpenAICompatible({
        name: 'openai-compatible',
        baseURL: process.env.OPENAI_BASE_URL ?? '',
        apiKey: process.env.OPENAI_API_KEY,
        // Without it a stream reports no usage, and every call is charged an estimate.
        includeUsage: true,
      })(id),
  },
};

/** The model that PROVIDER:ID names. One that will not be called needs no key. */
export async function loadModel(name: string, willBeCalled: boolean): Promise<Model> {
  const [, prefix = '', id = ''] = /^([^:]+):(.+)$/.exec(name) ?? [];
  const provider = Object.hasOwn(PROVIDERS, prefix) ? PROVIDERS[prefix] : undefined;
  if (!provider) {
    throw new SubagentsError(
      'invalid_config',
      `Unknown model "${name}". Write PROVIDER:ID, where PROVIDER is one of ${Object.keys(PROVIDERS).join(', ')}.`,
    );
  }
  if (willBeCalled && !process.env[provider.needs]) {
    throw new SubagentsError('invalid_config', `The model ${name} needs ${provider.needs} to be set.`);
  }
  return provider.load(id);
}
