import type { LanguageModelV4 } from '@ai-sdk/provider';
import { SubagentsError } from '../core/errors.ts';
import type { Limits } from '../core/limits.ts';
import { adaptTool } from './adapt-tool.ts';
import { check, invalidConfig } from './checking.ts';
import { checkConfig, workspace as workspaceSchema } from './config-schema.ts';
import type { AgentDefinition, Config, Scope, ToolDefinition } from './definitions.ts';
import { forThread } from './for-thread.ts';
import { loadMcp } from './mcp/agent-tools.ts';
import { resolveModel } from './models.ts';
import { buildRoster } from './roster.ts';
import { checkPolicy, withPolicy } from './tool-policy.ts';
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
  /** The agent's own and MCP tools, with plain AI SDK tools adapted. Quick, except when it first connects to an MCP server. */
  tools(agent: AgentDefinition, scope: Scope): Promise<ReadonlyMap<string, ToolDefinition>>;
  workspace(scope: Scope): Promise<Workspace>;
  close(): Promise<void>;
}

export async function loadCatalog(config: Config): Promise<Catalog> {
  const limits = checkConfig(config);
  const warnings: string[] = [];
  const markdown = config.agentsDir
    ? await (await import('./markdown/agents-dir.ts')).readAgentsDir(config.agentsDir, config, warnings)
    : [];
  const agents = buildRoster(config, markdown);
  const mcp = await loadMcp(config);
  // An agent file may count on a server from its author's own settings, and works with fewer tools.
  for (const { agent, where } of markdown) {
    warnings.push(...mcp.strayPatterns(agent).map((problem) => `${where}: ${problem}`));
  }
  for (const [index, agent] of (config.agents ?? []).entries()) {
    const [problem] = mcp.strayPatterns(agent);
    if (problem) throw invalidConfig(`config.agents[${index}].mcpTools`, problem);
  }
  const ownTools = new Map([...agents].map(([name, agent]) => [name, adaptTools(agent, config)]));
  checkPolicy(
    config.toolPolicy,
    [...ownTools.values()].flatMap((tools) => [...tools.keys()]),
  );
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
      const own = ownTools.get(agent.name) ?? adaptTools(agent, config);
      const served = (await mcp.tools(agent, scope)).filter(([name]) => !own.has(name));
      return served.length > 0 ? new Map([...own, ...served]) : own;
    },
    async workspace(scope) {
      const chosen = await forThread(workspace, scope);
      check(workspaceSchema, chosen, (path) => ['config.workspace()', ...path].join('.'));
      return typeof chosen === 'string' ? localWorkspace(chosen) : chosen;
    },
    close: () => mcp.close(),
  };
}

function adaptTools({ tools = {} }: AgentDefinition, { toolPolicy }: Config): Map<string, ToolDefinition> {
  return new Map(
    Object.entries(tools).map(([name, tool]) => [name, withPolicy(adaptTool(tool), [name], toolPolicy)]),
  );
}
