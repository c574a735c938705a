import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { validateJSONRPCMessage, type JSONRPCMessage, type MCPTransport } from '@ai-sdk/mcp';
import { spawn } from 'cross-spawn';
import { endGroup, endOnExit, isolated } from '../processes.ts';
import type { StdioServer } from './servers.ts';

const KEPT_CHARACTERS = 16_000;

/**
 * The AI SDK's transport signals only its own child and does not wait, which leaves behind a server that was
 * started through `npx` or a script. This one ends the whole process group.
 */
export class StdioTransport implements MCPTransport {
  readonly supportsProtocolVersionDiscovery = true;
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of its standard error, which usually says why a server died. */
  stderr = '';
  exited = false;
  private child?: ChildProcess;
  private ended?: Promise<void>;
  private readonly server: StdioServer;

  constructor(server: StdioServer) {
    this.server = server;
  }

  async start(): Promise<void> {
    const { command, args = [], env, cwd } = this.server;
    const child = (this.child = spawn(command, args, { ...isolated(env), cwd }));
    endOnExit(child);
    // A broken pipe shows as the exit that follows it.
    child.stdin?.on('error', () => {});
    child.stderr?.setEncoding('utf8').on('data', (text: string) => {
      this.stderr = (this.stderr + text).slice(-KEPT_CHARACTERS);
    });
    if (child.stdout) createInterface(child.stdout).on('line', (line) => this.receive(line));
    child.on('exit', () => {
      this.exited = true;
      void this.close();
    });
    child.on('error', () => {}).on('close', () => this.onclose?.());
    await once(child, 'spawn');
  }

  async send(message: JSONRPCMessage, options?: { signal?: AbortSignal }): Promise<void> {
    this.child?.stdin?.write(`${JSON.stringify(message)}\n`);
    if (!('id' in message && 'method' in message) || message.method !== 'tools/call') return;
    const params = { requestId: message.id };
    const cancel = () => void this.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params });
    options?.signal?.addEventListener('abort', cancel, { once: true });
  }

  async close(): Promise<void> {
    if (!this.child) return;
    this.child.stdin?.end();
    await (this.ended ??= endGroup(this.child));
  }

  private receive(line: string): void {
    try {
      this.onmessage?.(validateJSONRPCMessage(JSON.parse(line)));
    } catch {
      // Many servers log to standard output, and the client throws at an answer that comes too late.
    }
  }
}
