import type {
  LanguageModelV2,
  LanguageModelV3,
  LanguageModelV4,
  SharedV4ProviderOptions,
} from '@ai-sdk/provider';
import type { Duration } from '@temporalio/common';
import type { FlexibleSchema, Tool } from 'ai';
import type { CountLimits, Rates, TimeLimits } from '../core/limits.ts';
import type { Effect } from '../core/messages.ts';
import type { Usage } from '../core/result.ts';
import type { Approval, Budget, FileReference } from '../core/status.ts';
import type { McpServers, ToolPolicy } from './mcp/servers.ts';
import type { Workspace } from './workspace/workspace.ts';

export type Model = LanguageModelV2 | LanguageModelV3 | LanguageModelV4;

export interface Scope {
  /** The JSON that the thread was opened with, or `{}`. */
  // oxlint-disable-next-line typescript/no-explicit-any -- its shape is the user's own
  context: Record<string, any>;
  threadId: string;
}

/** A value, or a function that the worker calls to choose one for a thread. */
export type PerThread<T> = T | ((scope: Scope) => T | Promise<T>);

export type { Effect };

export interface ToolContext extends Scope {
  agentId: string;
  /** The same for every attempt of one call, and for no other call. */
  idempotencyKey: string;
  abortSignal: AbortSignal;
  /** The thread's workspace, for a tool that sets `usesWorkspace`. */
  workspace?: Workspace;
  /** Notes files for `Result.work`. It counts even if the tool then throws. */
  record(files: { read?: string[]; written?: string[] }): void;
}

// oxlint-disable-next-line typescript/no-explicit-any -- a set of tools holds many input types
export interface ToolDefinition<Input = any> {
  description: string;
  inputSchema: FlexibleSchema<Input>;
  /** Default: `write`. */
  effect?: Effect;
  /** Whether a person must approve a call first. A predicate that throws counts as yes. */
  approval?: boolean | ((input: Input, scope: Scope & { agentId: string }) => boolean | Promise<boolean>);
  /** Default: 30 minutes. */
  timeout?: Duration;
  /** Runs the tool only on a worker that holds the thread's workspace. */
  usesWorkspace?: boolean;
  /** A string goes to the model as it is, and anything else as JSON. What it throws becomes an error result. */
  execute(input: Input, context: ToolContext): unknown;
}

export interface AgentDefinition<Name extends string = string, Output = unknown> {
  name: Name;
  /** Tells a parent's model when to choose this agent. */
  description?: string;
  instructions: PerThread<string>;
  /** A model, or the name of one in the config's `models`. Default: the config's `model`. */
  model?: PerThread<Model | string>;
  tools?: Record<string, ToolDefinition | Tool>;
  /** The agents that it may spawn. `*` stands for all but itself and `lead`. */
  subagents?: readonly string[];
  providerOptions?: SharedV4ProviderOptions;
  /** A schema that its final answer must match. */
  output?: FlexibleSchema<Output>;
  /** As a thread, its default budget. As a child, its ceiling. */
  budget?: Budget;
  maxSteps?: number;
  timeLimit?: Duration;
  /** The cap on one reply, thinking included. Default: 8,192, plus any thinking budget. */
  maxOutputTokens?: number;
  contextWindow?: number;
  /** Servers of its own, beside those of the config's `mcpConfig`. */
  mcpServers?: PerThread<McpServers>;
  /**
   * The MCP tools that it gets, as names or `*` patterns; a leading `!` excludes. Default: all tools of its own
   * servers, or of `mcpConfig` if it sets neither `tools` nor `mcpServers`.
   */
  mcpTools?: readonly string[];
}

export interface UsageEvent extends Scope {
  /** The same whenever one attempt is reported again: bill each id once. */
  id: string;
  agentId: string;
  agent: string;
  provider: string;
  model: string;
  usage: Usage;
}

export type ApprovalEvent = Approval & Scope;

export interface ResolvedFile {
  data: Uint8Array;
  /** What the file costs as input, where you know better than the estimate. */
  tokens?: number;
}

export type LimitsConfig = Partial<CountLimits> & { [Key in keyof TimeLimits]?: Duration } & {
  reminders?: number[];
  weights?: Partial<Rates>;
};

/** Dollars for a million tokens. Cache reads and writes default to the price of input. */
export type Price = Pick<Rates, 'input' | 'output'> & Partial<Rates>;

export interface Config<Agents extends readonly AgentDefinition[] = readonly AgentDefinition[]> {
  /** The default for agents that name none. */
  model?: PerThread<Model | string>;
  agents?: Agents;
  /** Models by name, for agents and Markdown files to refer to. */
  models?: Record<string, PerThread<Model>>;
  limits?: LimitsConfig;
  /** Prices by model id. They override the built-in table. */
  prices?: Record<string, Price>;
  /** Called at least once for every attempt at a model call. */
  onUsage?: (event: UsageEvent) => unknown;
  /** Called at least once for every approval that starts to wait. */
  onApproval?: (event: ApprovalEvent) => unknown;
  /** Gives the bytes of a file that a message refers to. */
  resolveFile?: (file: FileReference, scope: Scope) => ResolvedFile | Promise<ResolvedFile>;
  /** A folder, or an implementation such as a remote sandbox. Default: the worker's working directory. */
  workspace?: PerThread<string | Workspace>;
  /** A folder of Markdown agents. */
  agentsDir?: string;
  /** The path of an `.mcp.json`. */
  mcpConfig?: string;
  /** Overrides the effect, approval or timeout of tools, by name or `*` pattern. */
  toolPolicy?: ToolPolicy;
}

export function defineTool<Input>(tool: ToolDefinition<Input>): ToolDefinition<Input> {
  return tool;
}

export function defineAgent<const Name extends string, Output = unknown>(
  agent: AgentDefinition<Name, Output>,
): AgentDefinition<Name, Output> {
  return agent;
}

export function defineConfig<const Agents extends readonly AgentDefinition[] = []>(
  config: Config<Agents>,
): Config<Agents> {
  return config;
}
