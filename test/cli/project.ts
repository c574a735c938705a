import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { API_KEY, onCleanup, Provider, temporalServer, type Respond } from '../support/harness.ts';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));
export const MAIN = join(ROOT, 'dist/cli/main.js');
export const MODEL = ['--model', 'openai-compatible:loopback-model'];

/** A config whose `lead` has a tool that needs approval, and adds a line to paid.txt each time that it runs. */
export const REFUND_CONFIG = `
import { appendFileSync } from 'node:fs';
import { defineAgent, defineConfig, defineTool } from 'durable-subagents';
import { z } from 'zod';

const refund = defineTool({
  description: 'Refund an order.',
  inputSchema: z.object({ order: z.string() }),
  approval: true,
  execute: ({ order }) => (appendFileSync('paid.txt', order + '\\n'), 'Paid.'),
});
export default defineConfig({ agents: [defineAgent({ name: 'lead', instructions: 'You lead.', tools: { refund } })] });
`;

export function tempDir(): string {
  const dir = mkdtempSync(join(tmpdir(), 'subagents-'));
  onCleanup(() => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }));
  return dir;
}

export async function listen() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { port: (server.address() as { port: number }).port, close: () => once(server.close(), 'close') };
}

export async function unusedPort(): Promise<number> {
  const { port, close } = await listen();
  await close();
  return port;
}

export function isAlive(pid: number): boolean {
  try {
    return (
      process.kill(pid, 0) &&
      !/\) Z /.test(existsSync('/proc/self') ? readFileSync(`/proc/${pid}/stat`, 'utf8') : '')
    );
  } catch {
    return false;
  }
}

/** A user's folder with the package installed, and a provider. Unless `embedded`, it uses the suite's server. */
export async function project({
  respond = (() => 'Done.') as Respond,
  files = {} as Record<string, string>,
  embedded = false,
} = {}) {
  const dir = tempDir();
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
  mkdirSync(join(dir, 'node_modules'));
  symlinkSync(ROOT, join(dir, 'node_modules/durable-subagents'));
  symlinkSync(join(ROOT, 'node_modules/zod'), join(dir, 'node_modules/zod'));
  const provider = await Provider.start({ respond });
  onCleanup(() => provider.stop());

  // Nothing else of this machine's environment gets in, and so no real key or server.
  const env = {
    PATH: process.env.PATH,
    HOME: dir,
    OPENAI_BASE_URL: provider.url,
    OPENAI_API_KEY: API_KEY,
    ANTHROPIC_BASE_URL: provider.url,
    ANTHROPIC_API_KEY: API_KEY,
    ...(embedded ? {} : { TEMPORAL_ADDRESS: temporalServer().address }),
  };
  const id = `cli-${randomUUID().slice(0, 8)}`;
  const queue = embedded ? [] : ['--task-queue', id];

  function start(args: string[], { input = '', env: extra = {} } = {}) {
    const child = spawn(process.execPath, [MAIN, ...queue, ...args], { cwd: dir, env: { ...env, ...extra } });
    const output = { stdout: '', stderr: '' };
    child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
    child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
    child.stdin.on('error', () => {}).end(input);
    const ended = once(child, 'close').then(([code]) => ({ code, ...output }));
    onCleanup(() => (child.kill('SIGKILL'), ended));
    return { child, output, ended };
  }

  return {
    dir,
    env,
    queue,
    provider,
    /** An id for a thread. */
    id,
    start,
    run: (...args: Parameters<typeof start>) => start(...args).ended,
    read: (name: string) => (existsSync(join(dir, name)) ? readFileSync(join(dir, name), 'utf8') : undefined),
  };
}
