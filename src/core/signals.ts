import * as z from 'zod/mini';
import type { Json } from './json.ts';
import { STATUSES, STOP_REASONS } from './result.ts';

/** Readers ignore fields that they do not know, so it rises only with a change that they could not ignore. */
export const VERSION = 1;

// In a user's own bundle every workflow runs this module again, and it uses few of its schemas, so the large ones are lazy.
const text = z.string();
const name = z.string().check(z.minLength(1), z.maxLength(256));
const positive = z.number().check(z.positive(), z.maximum(1e12));
const count = z.number().check(z.nonnegative());
const optional = z.optional;
const version = optional(z.literal(VERSION));
const per = optional(z.enum(['message', 'thread']));

const budget = z.lazy(() =>
  z.union(
    [positive, z.strictObject({ tokens: positive, per }), z.strictObject({ usd: positive, per })],
    'expected a positive number of tokens, { tokens } or { usd }',
  ),
);
const context = z.custom<Record<string, Json>>(
  (value) => typeof value === 'object' && value !== null && !Array.isArray(value),
  'expected a JSON object',
);
const files = z.array(
  z.object({ ref: text.check(z.maxLength(4096)), mediaType: name, filename: optional(name) }),
);

const task = z.object({ agent: name, task: text, handoff: optional(text) });
const opening = { version, budget: optional(budget), context: optional(context) };

/** What the workflows are started with. */
export const inputs = {
  thread: z.lazy(() => z.object({ ...opening, agent: optional(name) })),
  runAgent: z.lazy(() => z.extend(task, opening)),
  runAgents: z.lazy(() =>
    z.object({
      ...opening,
      tasks: z.array(task),
      concurrency: optional(z.int().check(z.positive())),
    }),
  ),
};

export type ThreadInput = z.infer<typeof inputs.thread>;
export type RunAgentInput = z.infer<typeof inputs.runAgent>;
export type RunAgentsInput = z.infer<typeof inputs.runAgents>;

const usage = z.lazy(() =>
  z.object({
    input: count,
    cachedInput: count,
    cacheWrite: count,
    output: count,
    weighted: count,
    usd: optional(count),
    estimated: z.boolean(),
  }),
);

const result = z.lazy(() =>
  z.object({
    id: text,
    agent: text,
    status: z.enum(STATUSES),
    stopReason: z.enum(STOP_REASONS),
    error: optional(text),
    report: text,
    reportSource: z.enum(['final_message', 'report_turn', 'recorded_work']),
    output: optional(z.unknown()),
    work: z.object({ steps: count, toolCalls: count, read: z.array(text), written: z.array(text) }),
    usage,
  }),
);

const ask = z.lazy(() => z.object({ id: count, need: count, want: count, stuck: z.boolean() }));
const ledger = z.enum(['budget', 'slots']);

/** A signal between a parent and a child names their edge, and the parent's first execution. */
const edge = { version, parentRunId: text, child: text, assignment: count };

const fromClients = {
  send: z.lazy(() =>
    z.object({
      version,
      text,
      id: optional(name),
      files: optional(files.check(z.maxLength(32))),
      /** If given, they must be the thread's. */
      agent: optional(name),
      context: optional(context),
    }),
  ),
  answer: z.lazy(() =>
    z.object({
      version,
      id: text,
      approved: z.boolean(),
      by: optional(name),
      reason: optional(text.check(z.maxLength(4096))),
    }),
  ),
  stop: z.lazy(() => z.object({ version, keepChildren: optional(z.boolean()) })),
  addBudget: z.lazy(() => z.object({ version, budget })),
  sendToChild: z.lazy(() => z.object({ version, child: text, text })),
  cancelChild: z.lazy(() => z.object({ version, child: text })),
  close: z.lazy(() => z.object({ version })),
};

const fromAgents = {
  settled: z.lazy(() =>
    z.object({
      ...edge,
      result,
      /** In the ledger's unit, with all that its descendants still hold. Absent if nobody knows. */
      spent: optional(count),
      lastRead: count,
      /** The execution that holds its context. */
      runId: optional(text),
      events: count,
      hasChildren: z.boolean(),
    }),
  ),
  draw: z.lazy(() =>
    z.object({
      ...edge,
      ledger,
      usage,
      draw: z.object({ seq: count, returned: count, spent: count, ask: optional(ask) }),
    }),
  ),
  grant: z.lazy(() =>
    z.object({
      ...edge,
      ledger,
      grant: z.object({ granted: count, answered: count, refused: z.boolean() }),
    }),
  ),
  instruct: z.lazy(() => z.object({ ...edge, number: count, from: z.enum(['parent', 'human']), text })),
  windUp: z.lazy(() => z.object({ ...edge, reason: z.enum(STOP_REASONS) })),
  poolUsed: z.lazy(() => z.object({ ...edge, share: count })),
  approvals: z.lazy(() =>
    z.object({
      version,
      opened: optional(z.object({ id: text, agentId: text, tool: text, input: z.unknown() })),
      closed: optional(text),
      /** An agent that died, and so cannot close its own. */
      gone: optional(text),
    }),
  ),
};

export const signals = { ...fromClients, ...fromAgents };

export type SignalName = keyof typeof signals;
export type Signal<Name extends SignalName> = z.infer<(typeof signals)[Name]>;
export type EdgeName = Pick<Signal<'settled'>, keyof typeof edge>;
export type Settlement = Omit<Signal<'settled'>, keyof typeof edge>;

/** The value, or one line that says what is wrong with it. */
export function parse<T>(schema: z.ZodMiniType<T>, value: unknown): { value: T } | { problem: string } {
  const parsed = schema.safeParse(value, {
    error: (issue) => {
      if (issue.code === 'invalid_type') return `expected ${issue.expected}`;
      if (issue.code === 'invalid_value') return `expected ${issue.values.map(String).join(' or ')}`;
      if (issue.code === 'too_big') return `must be at most ${issue.maximum}`;
      if (issue.code === 'too_small')
        return `must be ${issue.inclusive ? 'at least' : 'above'} ${issue.minimum}`;
      return issue.code.replaceAll('_', ' ');
    },
  });
  if (parsed.success) return { value: parsed.data };
  const problems = parsed.error.issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join('.') || 'input'}: ${message}`);
  return { problem: problems.join('; ') };
}
