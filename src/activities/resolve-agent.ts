import { msOptionalToNumber } from '@temporalio/common';
import type { Catalog } from '../agents/catalog.ts';
import type { AgentDefinition, Scope } from '../agents/definitions.ts';
import { forThread } from '../agents/for-thread.ts';
import type { Offer, Profile, Resolved, ResolveInput } from '../core/activity-types.ts';
import { ceilingIn, DEFAULT_BUDGET, DEFAULT_OUTPUT_CAP, poolOf, type Pool } from '../core/budget-policy.ts';
import { SubagentsError } from '../core/errors.ts';
import { hash } from '../core/hash.ts';
import { MIB } from '../core/limits.ts';
import type { Head, ToolSpec } from '../core/messages.ts';
import { systemPrompt } from '../core/prompts/instructions.ts';
import { delegationTools, READ_RESULT_TOOL } from '../core/prompts/runtime-tools.ts';
import { estimateTokens, jsonBytes } from '../core/text.ts';
import { formatAmount } from '../core/usage.ts';
import { scopeOf, type Host } from './host.ts';
import { retried } from './lookups.ts';
import { thinkingBudget } from './model/provider-options.ts';
import { contextWindowOf, requirePrice, tariffOf } from './prices.ts';
import { safeMessage } from './redaction.ts';
import { schemaOf } from './schemas.ts';

/** Guesses for a child's first grant. They need not be right, as it draws what it lacks. */
const GUESSED_TOKENS = { instructions: 500, tool: 100, delegation: 800, runtime: 200 };

async function offerOf(catalog: Catalog, name: string, scope: Scope, pool: Pool): Promise<Offer> {
  const agent = catalog.agent(name);
  try {
    const model = await retried(() => catalog.model(agent, scope));
    const tariff = tariffOf(catalog, agent, model, pool.unit);
    const ceiling = agent.budget === undefined ? undefined : poolOf(agent.budget);
    if (pool.unit === 'usd' || ceiling?.unit === 'usd') requirePrice(tariff, model);
    const headTokens =
      GUESSED_TOKENS.runtime +
      (typeof agent.instructions === 'string'
        ? estimateTokens(agent.instructions)
        : GUESSED_TOKENS.instructions) +
      Object.keys(agent.tools ?? {}).length * GUESSED_TOKENS.tool +
      (agent.subagents?.length ? GUESSED_TOKENS.delegation : 0);
    return { name, tariff, headTokens, ceiling: ceiling && ceilingIn(ceiling, tariff) };
  } catch (error) {
    return { name, error: `The agent "${name}" cannot start. ${safeMessage(error)}` };
  }
}

/** A root finds the workspace for its whole tree, if any agent that it can reach would use it. */
async function workspaceIdFor(catalog: Catalog, names: string[], scope: Scope): Promise<string | undefined> {
  const reachable = new Set(names);
  for (const name of reachable) {
    const { tools = {}, subagents = [] } = catalog.agent(name);
    if (Object.values(tools).some((tool) => 'usesWorkspace' in tool && tool.usesWorkspace))
      return (await retried(() => catalog.workspace(scope))).id;
    for (const next of subagents) reachable.add(next);
  }
  return undefined;
}

async function toolSpecs(
  catalog: Catalog,
  agent: AgentDefinition,
  scope: Scope,
  depth: number,
): Promise<ToolSpec[]> {
  const specs = await Promise.all(
    [...(await catalog.tools(agent, scope))].map(async ([name, tool]): Promise<ToolSpec> => {
      const { description, effect = 'write', approval } = tool;
      return {
        name,
        description,
        inputSchema: (await schemaOf(tool.inputSchema)).json,
        effect,
        approval: approval === true,
      };
    }),
  );
  const subagents =
    depth < catalog.limits.maxDepth ? (agent.subagents ?? []).map((name) => catalog.agent(name)) : [];
  if (subagents.length > 0) specs.push(...delegationTools(subagents, catalog.limits));
  return specs.length > 0 ? [...specs, READ_RESULT_TOOL] : specs;
}

async function resolve(catalog: Catalog, input: ResolveInput, pool: Pool): Promise<Resolved> {
  const { limits, config } = catalog;
  const scope = scopeOf(input);
  const shared = {
    limits,
    pool,
    workspaceId: input.depth === 0 ? await workspaceIdFor(catalog, [input.agent].flat(), scope) : undefined,
    hooks: { usage: config.onUsage !== undefined, approval: config.onApproval !== undefined },
  };
  const offersOf = (names: readonly string[]): Promise<Offer[]> =>
    Promise.all(names.map((name) => offerOf(catalog, name, scope, pool)));
  if (Array.isArray(input.agent)) {
    const offers = await offersOf(input.agent);
    for (const offer of offers) if ('error' in offer) throw new SubagentsError('invalid_config', offer.error);
    return {
      profile: {
        ...shared,
        offers,
        tariff: { unit: pool.unit, weights: limits.weights },
        model: ['', ''],
        outputCap: 0,
      },
    };
  }

  const agent = catalog.agent(input.agent);
  const model = await retried(() => catalog.model(agent, scope));
  const tariff = tariffOf(catalog, agent, model, pool.unit);
  if (pool.unit === 'usd') requirePrice(tariff, model);
  const profile: Profile = {
    ...shared,
    tariff,
    model: [model.provider, model.modelId],
    outputCap: agent.maxOutputTokens ?? DEFAULT_OUTPUT_CAP + thinkingBudget(agent.providerOptions),
    contextWindow: agent.contextWindow ?? contextWindowOf(model),
    maxSteps: agent.maxSteps,
    timeLimit: msOptionalToNumber(agent.timeLimit),
    outputSchema: agent.output && (await schemaOf(agent.output)).json,
    offers: input.depth < limits.maxDepth ? await offersOf(agent.subagents ?? []) : [],
  };
  const content = systemPrompt({
    ...profile,
    instructions: await retried(() => forThread(agent.instructions, scope)),
    isChild: input.depth > 0,
    budget: formatAmount(input.ceiling ?? pool.amount, pool.unit),
    sharedBudget: input.depth > 0 && input.ceiling === undefined,
  });
  const head: Head = {
    role: 'system',
    content: content.toWellFormed(),
    tools: await toolSpecs(catalog, agent, scope, input.depth),
  };
  if (jsonBytes(head) > MIB) {
    throw new SubagentsError(
      'invalid_config',
      `The instructions and tools of "${agent.name}" take more than 1 MiB, which is the limit.`,
    );
  }
  return { profile, head: hash(JSON.stringify(head)) === input.knownHead ? undefined : head };
}

export async function resolveAgent({ catalog }: Host, input: ResolveInput): Promise<Resolved> {
  const own = typeof input.agent === 'string' ? catalog.agents.get(input.agent)?.budget : undefined;
  const pool = input.pool ?? poolOf(input.budget ?? own ?? DEFAULT_BUDGET);
  try {
    return await resolve(catalog, input, pool);
  } catch (error) {
    const code = error instanceof SubagentsError && error.code;
    const fatal = code === 'unknown_agent' ? code : code === 'invalid_config' && 'invalid_input';
    return { error: safeMessage(error), fatal, limits: catalog.limits, pool };
  }
}
