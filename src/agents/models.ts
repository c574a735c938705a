import type { LanguageModelV4 } from '@ai-sdk/provider';
import { check, invalidConfig } from './checking.ts';
import { languageModel } from './config-schema.ts';
import type { AgentDefinition, Config, Model, Scope } from './definitions.ts';
import { forThread } from './for-thread.ts';

/** Throws if the agent has no model, or names one that `models` lacks. */
export function chooseModel(config: Config, choice: AgentDefinition['model'], where: string) {
  const model = choice ?? config.model;
  if (model === undefined) throw invalidConfig(where, "no model. Set its `model`, or the config's.");
  if (typeof model !== 'string') return model;
  const names = Object.keys(config.models ?? {});
  if (names.includes(model)) return config.models![model]!;
  throw invalidConfig(
    where,
    `the model "${model}" is not in the config's \`models\` (${names.join(', ') || 'none'}). ` +
      'Add it there, as an AI SDK language model.',
  );
}

export async function resolveModel(
  config: Config,
  agent: AgentDefinition,
  scope: Scope,
): Promise<LanguageModelV4> {
  const where = `Agent "${agent.name}"`;
  let choice = await forThread<Model | string>(chooseModel(config, agent.model, where), scope);
  if (typeof choice === 'string') choice = await forThread(chooseModel(config, choice, where), scope);
  check(languageModel, choice, () => `${where}: its model function`);
  const model = choice as Model;
  if (model.specificationVersion === 'v4') return model;
  const { wrapLanguageModel } = await import('ai');
  return wrapLanguageModel({ model, middleware: [] });
}
