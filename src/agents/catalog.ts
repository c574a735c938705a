import type { LanguageModelV4 } from '@ai-sdk/provider';
import { SubagentsError } from '../core/errors.ts';
import type { Limits } from '../core/limits.ts';
import { adaptTool } from './adapt-tool.ts';
import { check } from './checking.ts';
import { checkConfig, workspace as workspaceSchema } from './config-schema.ts';
import type { AgentDefinition, Config, Scope, ToolDefinition } from './definitions.ts';
import { forThread } from './for-thread.ts';
import { resolveModel } from './models.ts';
import { buildRoster } from './roster.ts';
import { withPolicy } from './tool-policy.ts';
import { localWorkspace } from './workspace/local-workspace.ts';
import type { Workspace } from './workspace/workspace.ts';

/** A checked config, with the built-in and Markdown agents added. One serves a whole worker. */
export interface Catalog {
  config: Config;
  limits: Limits;
  agents: ReadonlyMap<string, AgentDefinition>;
  /** What was loaded in a weaker form than written. Whoever loads the catalog shows these. */
  warnings: readonly string[];
  /** Throws an error that lists the valid names. */
  agent(name: string): AgentDefinition;
  model(agent: AgentDefinition, scope: Scope): Promise<LanguageModelV4>;
  /** The agent's own and MCP tools, with plain AI SDK tools adapted. Called at every step, so it must be quick. */
  tools(agent: AgentDefinition, scope: Scope): Promise<ReadonlyMap<string, ToolDefinition>>;
  workspace(scope: Scope): Promise<Workspace>;
  close(): Promise<void>;
}

export async function loadCatalog(config: Config): Promise<Catalog> {
  const limits = checkConfig(config);
  const warnings: string[] = [];
  const agents = buildRoster(config, []);
  const ownTools = new Map([...agents].map(([name, agent]) => [name, adaptTools(agent, config)]));
  const { workspace: given = '.' } = config;
  const workspace = typeof given === 'string' ? localWorkspace(given) : given;

  return {
    config,
    limits,
    agents,
    warnings,
    agent(name) {
      const agent = agents.get(name);
      if (agent) return agent;
      const names = [...agents.keys()].join(', ');
      throw new SubagentsError('unknown_agent', `There is no agent "${name}". The agents are ${names}.`);
    },
    model: (agent, scope) => resolveModel(config, agent, scope),
    async tools(agent, scope) {
      return ownTools.get(agent.name) ?? adaptTools(agent, config);
    },
    async workspace(scope) {
      const chosen = await forThread(workspace, scope);
      check(workspaceSchema, chosen, (path) => ['config.workspace()', ...path].join('.'));
      return typeof chosen === 'string' ? localWorkspace(chosen) : chosen;
    },
    close: async () => {},
  };
}

function adaptTools({ tools = {} }: AgentDefinition, { toolPolicy }: Config): Map<string, ToolDefinition> {
  return new Map(
    Object.entries(tools).map(([name, tool]) => [name, withPolicy(adaptTool(tool), [name], toolPolicy)]),
  );
}
