import { createMCPClient, type ListToolsResult, type MCPClient } from '@ai-sdk/mcp';
import { msToNumber } from '@temporalio/common';
import { messageOf } from '../../core/errors.ts';
import type { McpServer } from './servers.ts';
import { StdioTransport } from './stdio-transport.ts';

export type ListedTool = ListToolsResult['tools'][number];

const STARTUP_TIMEOUT = 20_000;
const GOODBYE_TIMEOUT = 2_000;

/** One life of a connection: a process, or an HTTP session. */
export class Session {
  readonly ready: Promise<{ client: MCPClient; tools: ListedTool[] }>;
  /** Calls in flight. */
  calls = 0;
  private client?: MCPClient;
  private stdio?: StdioTransport;
  private readonly closing = new AbortController();

  constructor(server: McpServer) {
    this.ready = this.open(server);
  }

  get exited(): boolean {
    return this.stdio?.exited ?? false;
  }

  get stderr(): string {
    return this.stdio?.stderr.trim() ?? '';
  }

  private async open(server: McpServer) {
    const timeout = msToNumber(server.startupTimeout ?? STARTUP_TIMEOUT);
    const deadline = AbortSignal.timeout(Math.ceil(timeout));
    const options = { signal: AbortSignal.any([deadline, this.closing.signal]) };
    try {
      const client = (this.client = await createMCPClient({
        clientName: 'durable-subagents',
        initializationOptions: options,
        transport:
          'url' in server
            ? { type: server.type === 'sse' ? 'sse' : 'http', url: server.url, headers: server.headers }
            : (this.stdio = new StdioTransport(server)),
      }));
      const tools: ListedTool[] = [];
      let cursor: string | undefined;
      while (client.initializeResult.capabilities.tools) {
        const page = await client.listTools({ params: cursor ? { cursor } : undefined, options });
        tools.push(...page.tools);
        if (!(cursor = page.nextCursor)) break;
      }
      return { client, tools };
    } catch (error) {
      const cause = deadline.aborted ? `it did not list its tools within ${timeout} ms` : messageOf(error);
      await this.close();
      throw new Error(cause, { cause: error });
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    // Closing an HTTP session is a request, which a server may never answer.
    const timeout = AbortSignal.timeout(GOODBYE_TIMEOUT);
    const late = new Promise((resolve) => timeout.addEventListener('abort', resolve));
    await Promise.race([this.client?.close().catch(() => {}), late]);
    await this.stdio?.close();
  }
}
