import { MCPClientError, type CallToolResult } from '@ai-sdk/mcp';
import { messageOf, SubagentsError } from '../../core/errors.ts';
import { redactor } from './secrets.ts';
import type { McpServer } from './servers.ts';
import { Session, type ListedTool } from './session.ts';

const STDERR_SHOWN = 1_000;

/** One tenant's link to one server. It connects when it is used, and again after the server has gone. */
export class Connection {
  readonly redact: (text: string) => string;
  lastUsed = Date.now();
  private users = 0;
  private current?: Session;
  private listed?: ListedTool[];
  /** Those not yet closed: the current one, and old ones with calls in flight. */
  private readonly sessions = new Set<Session>();
  private closed = false;
  private readonly name: string;
  private readonly server: McpServer;

  constructor(name: string, server: McpServer, secrets: string[]) {
    this.name = name;
    this.server = server;
    this.redact = redactor(server, secrets);
  }

  get idle(): boolean {
    return this.users === 0;
  }

  /** The first listing stands, so that an agent's tools do not change or vanish while a server restarts. */
  async tools(): Promise<ListedTool[]> {
    return (this.listed ??= await this.use(async (session) => (await session.ready).tools));
  }

  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const attempt = async (session: Session) =>
      (await session.ready).client.callTool({ name, arguments: input, options: { signal } });
    return this.use(attempt, signal);
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.sessions].map((session) => session.close()));
  }

  private async use<T>(
    work: (session: Session) => Promise<T>,
    signal?: AbortSignal,
    again = true,
  ): Promise<T> {
    if (this.closed)
      throw new SubagentsError('unreachable', `MCP server "${this.name}": the connection is closed.`);
    if (this.current?.exited) this.retire(this.current);
    const session = (this.current ??= new Session(this.server));
    this.sessions.add(session);
    this.users++;
    session.calls++;
    try {
      return await work(session);
    } catch (error) {
      const { code, statusCode } = MCPClientError.isInstance(error) ? error : ({} as Partial<MCPClientError>);
      // A restarted HTTP server refuses the old session before it runs anything, so even a write may go again.
      const forgotten = statusCode === 404 || statusCode === 400;
      const answered = code !== undefined && !forgotten;
      const opened = await session.ready.then(Boolean, () => false);
      if (!opened || !(answered || signal?.aborted)) this.retire(session);
      if (forgotten && again) return await this.use(work, signal, false);
      throw this.failure(error, session);
    } finally {
      this.users--;
      session.calls--;
      this.lastUsed = Date.now();
      if (session !== this.current) this.retire(session);
    }
  }

  private retire(session: Session): void {
    if (this.current === session) this.current = undefined;
    if (session.calls === 0) void session.close().then(() => this.sessions.delete(session));
  }

  /** It has no `cause`, because Temporal would store that in history with its secrets. */
  private failure(error: unknown, session: Session): SubagentsError {
    const stderr = session.exited ? this.redact(session.stderr).slice(-STDERR_SHOWN) : '';
    const cause = this.redact(messageOf(error)) + (stderr && `. It wrote: ${stderr}`);
    return new SubagentsError('unreachable', `MCP server "${this.name}": ${cause}`);
  }
}
