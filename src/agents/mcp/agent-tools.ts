import { check, under } from '../checking.ts';
import type { AgentDefinition, Config, Scope, ToolDefinition } from '../definitions.ts';
import { forThread } from '../for-thread.ts';
import { serversFor } from './names.ts';
import type { McpPool } from './pool.ts';
import { mcpServersSchema, type McpServers } from './servers.ts';

/** Decides which MCP tools each agent gets. The client is loaded only when one needs it. */
export async function loadMcp({ mcpConfig, toolPolicy }: Config) {
  const { servers: shared, secrets } = mcpConfig
    ? await (await import('./config-file.ts')).readMcpFile(mcpConfig)
    : { servers: {}, secrets: [] };
  let pool: Promise<McpPool> | undefined;
  const openPool = () =>
    (pool ??= import('./pool.ts').then(({ McpPool }) => new McpPool(toolPolicy, secrets)));
  let closed = false;

  function reachable({ mcpTools, tools, mcpServers }: AgentDefinition, own: McpServers): McpServers {
    return mcpTools || !(tools || mcpServers) ? { ...shared, ...own } : own;
  }

  return {
    /** Says what is wrong with each pattern that can mean no server. */
    strayPatterns(agent: AgentDefinition): string[] {
      if (typeof agent.mcpServers === 'function') return [];
      const servers = Object.keys(reachable(agent, agent.mcpServers ?? {}));
      return (agent.mcpTools ?? [])
        .map((pattern) => pattern.replace(/^!/, ''))
        .filter((pattern) => !/^(mcp__)?\*/.test(pattern) && serversFor(pattern, servers).length === 0)
        .map(
          (pattern) => `${pattern} names no MCP server. The servers are: ${servers.join(', ') || 'none'}.`,
        );
    },

    async tools(agent: AgentDefinition, scope: Scope): Promise<[string, ToolDefinition][]> {
      const given = await forThread(agent.mcpServers ?? {}, scope);
      const own = check(
        mcpServersSchema,
        given,
        (path) => `Agent "${agent.name}": ${under('mcpServers')(path)}`,
      );
      const servers = reachable(agent, own);
      if (Object.keys(servers).length === 0 || agent.mcpTools?.length === 0) return [];
      if (closed) await (await openPool()).close();
      return (await openPool()).tools(servers, agent.mcpTools ?? ['*'], scope);
    },

    async close(): Promise<void> {
      closed = true;
      await (await pool)?.close();
    },
  };
}
