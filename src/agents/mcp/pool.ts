import type { JSONSchema7 } from '@ai-sdk/provider';
import type { CallToolResult } from '@ai-sdk/mcp';
import { jsonSchema } from 'ai';
import { SubagentsError } from '../../core/errors.ts';
import { canonicalJson } from '../../core/json.ts';
import { notShown } from '../adapt-tool.ts';
import type { Scope, ToolDefinition } from '../definitions.ts';
import { withPolicy } from '../tool-policy.ts';
import { Connection } from './connection.ts';
import { aliasOf, namesOf, selection } from './names.ts';
import type { McpServer, McpServers, ToolPolicy } from './servers.ts';
import type { ListedTool } from './session.ts';

const MAX_CONNECTIONS = 64;
const IDLE_TIMEOUT = 30 * 60_000;

/** A worker's connections: one for each server and each `context` that uses it. */
export class McpPool {
  private readonly connections = new Map<string, Connection>();
  private readonly closing = new Set<Promise<unknown>>();
  private readonly sweeper = setInterval(() => this.sweep(), IDLE_TIMEOUT / 10).unref();
  private closed = false;
  private readonly policy: ToolPolicy | undefined;
  private readonly secrets: string[];

  constructor(policy: ToolPolicy | undefined, secrets: string[]) {
    this.policy = policy;
    this.secrets = secrets;
  }

  async tools(servers: McpServers, patterns: readonly string[], scope: Scope) {
    const lists = [...selection(patterns, Object.keys(servers))].map(async ([name, selects]) => {
      const connect = () => this.connection(name, servers[name]!, scope);
      return (await connect().tools())
        .filter((tool) => selects(tool.name))
        .map((tool): [string, ToolDefinition] => [
          aliasOf(name, tool.name),
          withPolicy(define(tool, connect), namesOf(name, tool.name), this.policy),
        ]);
    });
    // A fixed order keeps the provider's cache valid when another worker takes the next step.
    return (await Promise.all(lists)).flat().sort(([a], [b]) => (a < b ? -1 : 1));
  }

  async close(): Promise<void> {
    this.closed = true;
    clearInterval(this.sweeper);
    for (const [key, connection] of this.connections) this.drop(key, connection);
    await Promise.all(this.closing);
  }

  private connection(name: string, server: McpServer, { context }: Scope): Connection {
    if (this.closed)
      throw new SubagentsError('unreachable', `MCP server "${name}": the worker has shut down.`);
    // Even with equal settings, a server may keep state that one tenant must not see of another.
    const key = canonicalJson([name, server, context]);
    let connection = this.connections.get(key);
    if (!connection) {
      this.sweep();
      this.connections.set(key, (connection = new Connection(name, server, this.secrets)));
    }
    connection.lastUsed = Date.now();
    return connection;
  }

  private sweep(): void {
    const idle = [...this.connections].filter(([, connection]) => connection.idle);
    for (const [key, connection] of idle.sort(([, a], [, b]) => a.lastUsed - b.lastUsed)) {
      const stale = Date.now() - connection.lastUsed > IDLE_TIMEOUT;
      if (stale || this.connections.size >= MAX_CONNECTIONS) this.drop(key, connection);
    }
  }

  private drop(key: string, connection: Connection): void {
    this.connections.delete(key);
    const closed: Promise<unknown> = connection.close().then(() => this.closing.delete(closed));
    this.closing.add(closed);
  }
}

function define(tool: ListedTool, connect: () => Connection): ToolDefinition<Record<string, unknown>> {
  return {
    description: tool.description ?? '',
    inputSchema: jsonSchema({ properties: {}, ...tool.inputSchema } as JSONSchema7),
    // A server's `readOnlyHint` is only its own word.
    effect: 'write',
    async execute(input, { abortSignal }) {
      const connection = connect();
      const result = await connection.call(tool.name, input, abortSignal);
      if (result.isError) throw new Error(connection.redact(textOf(result)));
      return textOf(result);
    },
  };
}

interface Part {
  type: string;
  text?: string;
  uri?: string;
  resource?: { text?: string };
}

function textOf(result: CallToolResult): string {
  const parts = (result.content ?? []) as Part[];
  if (parts.length === 0) return JSON.stringify(result.structuredContent ?? result.toolResult) ?? '';
  return parts.map((part) => part.text ?? part.resource?.text ?? part.uri ?? notShown(part.type)).join('\n');
}
