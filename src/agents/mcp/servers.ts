import type { Duration } from '@temporalio/common';
import { z } from 'zod';
import { chosen, duration, has, strict } from '../checking.ts';
import type { ToolDefinition } from '../definitions.ts';

export interface StdioServer {
  type?: 'stdio';
  command: string;
  args?: string[];
  /** Beside these, the server inherits only a few harmless variables. */
  env?: Record<string, string>;
  cwd?: string;
}

export interface HttpServer {
  type?: 'http' | 'streamable-http' | 'sse';
  url: string;
  headers?: Record<string, string>;
}

export type McpServer = (StdioServer | HttpServer) & {
  /** How long connecting and listing its tools may take. Default: 20 seconds. */
  startupTimeout?: Duration;
};

export type McpServers = Record<string, McpServer>;

/** Overrides for tools, by name or by a pattern in which `*` stands for any text. */
export type ToolPolicy = Record<string, Pick<ToolDefinition, 'effect' | 'approval' | 'timeout'>>;

const texts = z.record(z.string(), z.string()).optional();
const startupTimeout = duration().optional();

const stdio = strict({
  type: z.literal('stdio').optional(),
  command: z.string('a server needs a command or a url').min(1),
  args: z.array(z.string()).optional(),
  env: texts,
  cwd: z.string().optional(),
  startupTimeout,
});

const http = strict({
  type: z.enum(['http', 'streamable-http', 'sse']).optional(),
  url: z.url({ protocol: /^https?$/, error: 'expected an http or https URL' }),
  headers: texts,
  startupTimeout,
});

export const mcpServersSchema = z.record(
  z.string().min(1),
  chosen<McpServer>((server) => (has(server, 'url') ? http : stdio)),
);
