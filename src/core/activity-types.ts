import type { Pool, Terms, Verdict } from './budget-policy.ts';
import type { ContextRef, ContextTail } from './context-log.ts';
import type { Json } from './json.ts';
import type { Limits } from './limits.ts';
import type { AssistantPart, Effect, Head } from './messages.ts';
import type { Page, PageRequest } from './pages.ts';
import type { Usage } from './result.ts';
import type { Settlement } from './signals.ts';
import type { Approval, Budget } from './status.ts';
import type { Tariff } from './usage.ts';

/** Who an activity works for. */
export interface Caller {
  agent: string;
  threadId: string;
  context: Record<string, Json>;
}

/** What a parent must know to fund a child. */
export type Offer = { name: string } & (
  { tariff: Tariff; headTokens: number; ceiling?: number } | { error: string }
);

/** All of the config that decides a workflow's commands. It is recorded, so a changed config cannot break replay. */
export interface Profile {
  limits: Limits;
  pool: Pool;
  tariff: Tariff;
  /** The provider's name and the model's id. */
  model: [string, string];
  outputCap: number;
  contextWindow?: number;
  maxSteps?: number;
  timeLimit?: number;
  /** Tells a report turn the form of the answer. */
  outputSchema?: object;
  offers: Offer[];
  workspaceId?: string;
  hooks: { usage: boolean; approval: boolean };
}

export interface ResolveInput extends Omit<Caller, 'agent'> {
  /** An agent, or for a batch the agents of its tasks. */
  agent: string | string[];
  depth: number;
  /** The tree's, once it is known. */
  pool?: Pool;
  budget?: Budget;
  ceiling?: number;
  /** The hash of the head that the workflow has, which then need not be recorded again. */
  knownHead?: string;
}

export type Fatal = 'unknown_agent' | 'invalid_input' | false;

export type Resolved =
  | { profile: Profile; head?: Head }
  /** A `fatal` error is in what was asked for, so no later attempt would do better. */
  | { error: string; fatal: Fatal; limits: Limits; pool: Pool };

/** What the provider counted in the last request. */
export interface Count {
  ref: ContextRef;
  tokens: number;
  bytes: number;
}

export interface BudgetInput extends Caller {
  /** Unless it is given, the reserve is sized for the request and for so many children's reports. */
  terms: Omit<Terms, 'reserve'> & { reserve: number | { reports: number; max: number } };
  /** The part of the request that the provider has not counted. */
  tail: ContextTail;
  tailBytes: number;
  counted: Omit<Count, 'ref'>;
  /** Answer `compact` for a request of more tokens than this. */
  compactAbove?: number;
}

/** A file of a request that the worker could not get. */
export interface Unreadable {
  ref: string;
  cause: string;
}

export type BudgetAnswer = Verdict | { kind: 'compact' } | { kind: 'unreadable'; files: Unreadable[] };

export type Purpose = 'step' | 'report' | 'compaction';

export interface ModelInput extends Caller {
  id: string;
  call: number;
  purpose: Purpose;
  request: ContextRef;
  outputCap: number;
  inputTokens: number;
  /** The hash of the tariff that the hold was priced with. */
  tariff: string;
  unit: Tariff['unit'];
  /** How long the whole call may take. */
  deadline?: number;
}

export interface ToolRules {
  effect: Effect;
  approval: boolean;
  timeout: number;
  usesWorkspace?: boolean;
}

export type CallPlan =
  { kind: 'invalid'; error: string } | { kind: 'runtime' } | ({ kind: 'tool' } & ToolRules);

export interface Reply {
  kind: 'reply';
  content: AssistantPart[];
  finish: 'stop' | 'length' | 'content-filter';
  /** One for each tool call, in order. */
  plans: CallPlan[];
  /** The answer, checked against the agent's schema. */
  output?: { value: unknown } | { error: string };
  /** Tokens of hidden reasoning, which the next request may be billed for again. */
  reasoningTokens?: number;
}

export interface Failure {
  kind: 'failure';
  /** `repriced` means that the model or its price changed after the hold was taken. */
  cause: 'transient' | 'fatal' | 'overflow' | 'repriced';
  error: string;
  retryAfter?: number;
  unreadable?: Unreadable[];
}

export type ModelOutcome = (Reply | Failure) & {
  usage: Usage;
  /** Set if `onUsage` has yet to hear of this attempt. */
  unbilled?: true;
};

/** The heartbeat of a model call: the newest text, and where in the reply it starts. */
export interface LiveText {
  call: number;
  offset: number;
  text: string;
}

export interface ToolInput extends Caller {
  tool: string;
  input: unknown;
  idempotencyKey: string;
  effect: Effect;
  approved: boolean;
  workspaceId?: string;
  /** The most of the output to keep. */
  maxBytes: number;
}

export type ToolOutcome =
  | { kind: 'done'; output: string; isError?: true; read?: string[]; written?: string[] }
  /** It outlasted what a local activity may take. */
  | { kind: 'slow' }
  /** It did not start, as its rules are now stricter than those it was scheduled with. */
  | { kind: 'stricter'; rules: ToolRules }
  /** It did not start, as this worker does not hold the workspace. */
  | { kind: 'elsewhere'; error: string };

export interface ReadsInput {
  calls: ToolInput[];
  /** Given if these are all of a step's calls: the budget check for the context as it stands, before their results. */
  next?: { budget: BudgetInput; toolCallIds: string[] };
}

export interface ReadsOutcome {
  outcomes: ToolOutcome[];
  /** The budget check's answer for the request that the results will make, if nothing else joins them. */
  checked?: { request: ContextRef; answer: BudgetAnswer };
}

export type HookCaller = Caller & { agentId: string };

export type Hook =
  | { kind: 'usage'; id: string; model: Profile['model']; usage: Usage }
  | { kind: 'approval'; approval: Approval };

export interface WatchInput {
  parent?: { id: string; firstRunId: string };
  children: string[];
}

/** A workflow that has closed, and how. */
export interface Death {
  id: string;
  cause: string;
}

/** What an agent has done so far, as the result that it would give if it ended now. */
export interface Salvage extends Settlement {
  assignment: number;
  /** Its recorded work, for a parent that only looks in. */
  progress: string;
  /** Whether it ended by itself, so that the result is its own. */
  ended: boolean;
  liveChildren: string[];
}

export interface Activities {
  resolveAgent(input: ResolveInput): Promise<Resolved>;
  checkBudget(input: BudgetInput): Promise<BudgetAnswer>;
  callModel(input: ModelInput): Promise<ModelOutcome>;
  runReads(input: ReadsInput): Promise<ReadsOutcome>;
  runTool(input: ToolInput): Promise<ToolOutcome>;
  callHook(input: HookCaller & { hook: Hook }): Promise<void>;
  watchAgents(input: WatchInput): Promise<Death[]>;
  /** Null if the agent cannot be queried. */
  salvageAgent(input: { id: string }): Promise<Salvage | null>;
  /** Null if the execution is gone. */
  pullState(input: { runId: string; page?: PageRequest }): Promise<Page<unknown> | null>;
}

/** A model call heartbeats quickly only while somebody reads its agent's events. */
export interface WatcherSinks {
  subagents: { watched(): void };
}
