export const DEFAULT_TASK_QUEUE = 'subagents';

export const KIB = 1024;
export const MIB = 1024 * KIB;

/** What one token of each class costs. The classes do not overlap. */
export interface Rates {
  input: number;
  cachedInput: number;
  cacheWrite: number;
  output: number;
}

export interface CountLimits {
  /** Levels below the thread. */
  maxDepth: number;
  /** Live children of one agent. */
  maxChildren: number;
  /** Live sub-agents in one tree. */
  maxDescendants: number;
  /** Wakes in a row that each spawned or messaged a child. */
  maxWakes: number;
  /** Times that a model may resume one finished child. */
  maxFollowUps: number;
  maxToolResultTokens: number;
  maxStepInputTokens: number;
  maxReportReserve: number;
  /** A task or a handoff. */
  maxTaskBytes: number;
  /** A user's message. At most 1 MiB. */
  maxMessageBytes: number;
  /** Times that a model is asked to correct a blank, cut or invalid answer. */
  maxCorrections: number;
  /** Events that an execution's history grows by before it continues as new. */
  rolloverEvents: number;
}

/** Milliseconds here; a config may also write them as '30 minutes'. */
export interface TimeLimits {
  /** How long a provider's outage or rate limit is waited out. */
  providerOutage: number;
  /** The first pause before a retry. It doubles, up to 60 times this. */
  retryDelay: number;
  /** How long a model's stream may stay silent. */
  streamTimeout: number;
  /** How long a draw that cannot be filled waits before it is refused. */
  drawTimeout: number;
  /** The deadline of a report turn. */
  reportTimeout: number;
  /** How long a silent activity takes to count as lost with its worker. At least 2 seconds. */
  heartbeatTimeout: number;
  /** How often an agent checks that its parent and its inherited children live. */
  watchInterval: number;
  /** How long an approval waits before it is denied. Without one it waits for ever. */
  approvalTimeout?: number;
}

export interface Limits extends CountLimits, TimeLimits {
  /** Shares of a limit at which an agent gets a notice. */
  reminders: number[];
  /** What each class of token counts for in a budget of tokens. */
  weights: Rates;
}

export const DEFAULT_LIMITS: Limits = {
  maxDepth: 3,
  maxChildren: 32,
  maxDescendants: 256,
  maxWakes: 16,
  maxFollowUps: 8,
  maxToolResultTokens: 10_000,
  maxStepInputTokens: 25_000,
  maxReportReserve: 16_000,
  maxTaskBytes: 64 * KIB,
  maxMessageBytes: MIB,
  maxCorrections: 2,
  rolloverEvents: 4_000,
  providerOutage: 30 * 60_000,
  retryDelay: 1_000,
  streamTimeout: 5 * 60_000,
  drawTimeout: 2 * 60_000,
  reportTimeout: 2 * 60_000,
  heartbeatTimeout: 15_000,
  watchInterval: 20_000,
  reminders: [0.5, 0.75, 0.9],
  weights: { input: 1, cachedInput: 0, cacheWrite: 1, output: 1 },
};

/** The names of the tools that the runtime itself gives to a model. */
export const RUNTIME_TOOLS = [
  'spawn_subagent',
  'inspect_subagents',
  'message_subagent',
  'cancel_subagent',
  'read_result',
] as const;
