import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { startEmbeddedServer } from 'durable-subagents/worker';
import { expect, onTestFinished } from 'vitest';
import { API_KEY, Provider, type Respond } from '../support/provider.ts';
import { until } from '../support/waiting.ts';

export const COMMAND = resolve('dist/cli/main.js');

/** A Temporal server, a loopback provider and an empty folder, in which an example's files run unchanged. */
export async function stage(example: string, respond: Respond) {
  const [server, provider] = await Promise.all([
    startEmbeddedServer({ ui: false }),
    Provider.start({ respond }),
  ]);
  const client = new Client({ connection: await Connection.connect({ address: server.address }) });
  const cwd = mkdtempSync(join(tmpdir(), 'example-'));
  onTestFinished(async () => {
    await Promise.all([client.connection.close(), provider.stop(), server.stop()]);
    rmSync(cwd, { recursive: true });
    expect(provider.problems).toEqual([]);
  });
  const file = (name: string) => resolve('examples', example, name);
  // Nothing is inherited, so no real key or endpoint can reach an example.
  const variables = {
    HOME: cwd,
    TEMPORAL_ADDRESS: server.address,
    ANTHROPIC_BASE_URL: provider.url,
    ANTHROPIC_API_KEY: API_KEY,
  };

  function node(args: string[], more: Record<string, string> = {}) {
    const child = spawn(process.execPath, args, { cwd, env: { ...variables, ...more } });
    const output = { stdout: '', stderr: '' };
    for (const name of ['stdout', 'stderr'] as const)
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    const closed = once(child, 'close');
    onTestFinished(async () => {
      child.kill('SIGKILL');
      await closed;
    });
    return {
      child,
      output,
      async succeeded() {
        expect((await closed)[0], output.stderr).toBe(0);
        return output;
      },
      printed: (pattern: RegExp) =>
        until(
          () => {
            expect(child.exitCode, output.stderr).toBeNull();
            return pattern.exec(output.stdout + output.stderr)?.[0];
          },
          { timeout: 120_000 },
        ),
    };
  }
  const worker = () =>
    node([COMMAND, 'worker', '--config', file('subagents.config.ts')]).printed(/Worker ready/);
  return { provider, client, cwd, variables, file, node, worker };
}
