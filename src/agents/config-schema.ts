import { z } from 'zod';
import { DEFAULT_LIMITS, MIB, RUNTIME_TOOLS, type Limits } from '../core/limits.ts';
import { check, chosen, duration, has, strict, under } from './checking.ts';
import type { AgentDefinition, Config } from './definitions.ts';
import { mcpServersSchema } from './mcp/servers.ts';

/** A schema for each key of T, so that a new key cannot go unchecked. */
type Shape<T> = Record<keyof T, z.ZodType>;

const isFunction = (value: unknown) => typeof value === 'function';
const callback = z.custom(isFunction, 'expected a function');
const perThread = (schema: z.ZodType) => chosen((value) => (isFunction(value) ? callback : schema));
const count = z.int().min(0);
const positive = z.int().min(1);
const rate = z.number().min(0);
const rates = strict({ input: rate, output: rate, cachedInput: rate, cacheWrite: rate });

export const languageModel = z.custom(
  (value) =>
    has(value, 'doStream') && /^v[234]$/.test((value as Record<string, string>).specificationVersion!),
  'expected an AI SDK language model (specification v2, v3 or v4)',
);
const model = perThread(chosen((value) => (typeof value === 'string' ? z.string() : languageModel)));

const schema = z.custom(
  (value) =>
    has(value, '~standard') || isFunction(value) || (value instanceof Object && 'jsonSchema' in value),
  "expected a schema: zod, another Standard Schema, or the AI SDK's jsonSchema()",
);

const per = z.enum(['message', 'thread']).optional();
const budget = chosen<unknown>((value) => {
  if (typeof value !== 'object') return positive;
  return has(value, 'usd') ? strict({ usd: z.number().positive(), per }) : strict({ tokens: positive, per });
});

const approval = z.custom((value) => typeof value === 'boolean' || isFunction(value), {
  error: 'expected true, false or a function',
});
const policy = strict({
  effect: z.enum(['read', 'idempotent', 'write']),
  approval,
  timeout: duration(),
}).partial();

const AI_SDK_KEYS =
  /^(type|title|metadata|_meta|strict|replay|deferLoading|providerOptions|inputExamples|(output|context)Schema|toModelOutput|onInput\w+)$/;
const toolKeys = strict({
  ...policy.shape,
  description: z.union([z.string(), callback]).optional(),
  inputSchema: schema,
  execute: z.custom(isFunction, 'a tool needs an execute function'),
  usesWorkspace: z.boolean().optional(),
  needsApproval: approval.optional(),
});
const tool = chosen((value) => {
  if (!(value instanceof Object)) return z.never('expected a tool');
  if (has(value, 'type') && String((value as { type: unknown }).type).startsWith('provider')) {
    return z.never("a provider's own tool is not supported, since the budget cannot bound what it costs");
  }
  // A misspelt `approval` must not pass for a key of the AI SDK.
  const own = Object.entries(value).filter(([key]) => !AI_SDK_KEYS.test(key));
  return z.preprocess(() => Object.fromEntries(own), toolKeys);
});
const toolName = z
  .string()
  .regex(
    /^[A-Za-z_][\w-]{0,63}$/,
    'providers take a name of up to 64 letters, digits, _ or -, led by a letter',
  )
  .refine((name) => !RUNTIME_TOOLS.some((taken) => taken === name), 'the runtime has a tool of this name');

export const agentName = z
  .string()
  .regex(
    /^[A-Za-z0-9][\w.-]{0,63}$/,
    'a name is up to 64 letters, digits, _, . or -, led by a letter or digit',
  );

const agent = strict({
  name: agentName,
  description: z.string().optional(),
  instructions: perThread(z.string()),
  model: model.optional(),
  tools: z.record(toolName, tool).optional(),
  subagents: z.array(z.string()).optional(),
  providerOptions: z.record(z.string(), z.looseObject({})).optional(),
  output: schema.optional(),
  budget: budget.optional(),
  maxSteps: positive.optional(),
  timeLimit: duration().optional(),
  maxOutputTokens: positive.optional(),
  contextWindow: positive.optional(),
  mcpServers: perThread(mcpServersSchema).optional(),
  mcpTools: z.array(z.string().regex(/^!?(mcp__|\*)/, 'expected a name such as mcp__server__*')).optional(),
} satisfies Shape<AgentDefinition>);

const limits = strict({
  maxDepth: count,
  maxChildren: count,
  maxDescendants: count,
  maxWakes: count,
  maxFollowUps: count,
  maxToolResultTokens: positive,
  maxStepInputTokens: positive,
  maxReportReserve: positive,
  maxTaskBytes: positive.max(MIB, 'must be at most 1 MiB'),
  maxMessageBytes: positive.max(MIB, 'must be at most 1 MiB'),
  maxCorrections: count,
  rolloverEvents: positive,
  providerOutage: duration(0),
  retryDelay: duration(),
  streamTimeout: duration(),
  drawTimeout: duration(),
  reportTimeout: duration(),
  heartbeatTimeout: duration(2_000),
  watchInterval: duration(),
  approvalTimeout: duration(),
  reminders: z.array(z.number().gt(0).max(1)).transform((shares) => shares.sort((a, b) => a - b)),
  weights: rates.partial(),
} satisfies Shape<Limits>).partial();

const WORKSPACE_METHODS = ['resolve', 'read', 'write', 'list', 'glob', 'grep', 'exec'];
export const workspace = chosen<unknown>((value) =>
  value instanceof Object
    ? z.object({
        id: z.string().min(1),
        ...Object.fromEntries(WORKSPACE_METHODS.map((name) => [name, callback])),
      })
    : z.string('expected a folder or a Workspace').min(1),
);

const config = strict({
  model,
  agents: z.array(agent),
  models: z.record(z.string(), perThread(languageModel)),
  limits,
  prices: z.record(z.string(), rates.partial({ cachedInput: true, cacheWrite: true })),
  onUsage: callback,
  onApproval: callback,
  resolveFile: callback,
  workspace: perThread(workspace),
  agentsDir: z.string().min(1),
  mcpConfig: z.string().min(1),
  toolPolicy: z.record(z.string(), policy),
} satisfies Shape<Config>).partial();

/** Checks the shape of a config, and gives its limits in full. */
export function checkConfig(given: Config): Limits {
  const { weights, ...rest } = check(config, given, under('config')).limits ?? {};
  return { ...overlay(DEFAULT_LIMITS, rest), weights: overlay(DEFAULT_LIMITS.weights, weights) };
}

/** Unlike a spread, it lets no `undefined` erase a value. */
export function overlay<T extends object>(base: T, changes: Partial<T> = {}): T {
  return {
    ...base,
    ...Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== undefined)),
  };
}
