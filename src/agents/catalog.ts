import type { LanguageModelV4 } from '@ai-sdk/provider';
import type { Limits } from '../core/limits.ts';
import type { AgentDefinition, Config, Scope, ToolDefinition } from './definitions.ts';
import type { Workspace } from './workspace/workspace.ts';

/** A checked config, with the built-in and Markdown agents added. One serves a whole worker. */
export interface Catalog {
  config: Config;
  limits: Limits;
  agents: ReadonlyMap<string, AgentDefinition>;
  /** Throws an error that lists the valid names. */
  agent(name: string): AgentDefinition;
  model(agent: AgentDefinition, scope: Scope): Promise<LanguageModelV4>;
  /** The agent's own and MCP tools, with plain AI SDK tools adapted. Called at every step, so it must be quick. */
  tools(agent: AgentDefinition, scope: Scope): Promise<ReadonlyMap<string, ToolDefinition>>;
  workspace(scope: Scope): Promise<Workspace>;
  close(): Promise<void>;
}

export declare function loadCatalog(config: Config): Promise<Catalog>;
