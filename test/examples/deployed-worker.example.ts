import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { AgentClient } from 'durable-subagents/client';
import { expect, onTestFinished, test } from 'vitest';
import { API_KEY, background, billOf, call, spawn } from '../support/provider.ts';
import { gates, until } from '../support/waiting.ts';
import { stage } from './stage.ts';

const run = promisify(execFile);
const DOCKERFILE = readFileSync('examples/deployed-worker/Dockerfile', 'utf8');
const instruction = (pattern: RegExp) => pattern.exec(DOCKERFILE)![1]!;

async function listen(handler?: RequestListener) {
  const server = createServer(handler).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { server, port: String((server.address() as AddressInfo).port) };
}

test('Compose accepts the file, publishes on loopback only, and asks for the secrets', async () => {
  const config = (secrets: object) =>
    run('docker-compose', ['--file', 'examples/deployed-worker/compose.yaml', 'config', '--format', 'json'], {
      env: { PATH: process.env.PATH, ...secrets },
    });
  const { stdout } = await config({ ANTHROPIC_API_KEY: API_KEY, POSTGRES_PASSWORD: 'dummy' });
  const services = Object.values<{ ports?: { host_ip: string }[] }>(JSON.parse(stdout).services);
  expect(new Set(services.flatMap(({ ports = [] }) => ports.map((port) => port.host_ip)))).toEqual(
    new Set(['127.0.0.1']),
  );
  await expect(config({ ANTHROPIC_API_KEY: API_KEY })).rejects.toThrow('Set POSTGRES_PASSWORD');
});

test("the Dockerfile's install and command give a worker with health, logs, metrics and spans", async () => {
  const at = gates();
  const { provider, client, cwd, file, node } = await stage(
    'deployed-worker',
    async ({ task, step, isReport }) => {
      if (task === 'endless') return isReport ? 'So far.' : call('read_runbook', { service: 'api' });
      if (task.startsWith('held'))
        return at(task)
          .wait()
          .then(() => 'Found.');
      if (step > 1) return 'Noted.';
      return task === 'Secret question'
        ? spawn('researcher', 'endless')
        : background('researcher', `held ${task}`);
    },
  );
  await run('npm', ['pack', '--ignore-scripts', '--pack-destination', cwd]);
  await run('sh', ['-c', instruction(/^RUN (npm install .*)/m)], { cwd });
  for (const name of ['subagents.config.ts', 'tracing.mjs']) copyFileSync(file(name), join(cwd, name));

  const spans: { name: string; attributes: { key: string; value: object }[] }[] = [];
  const collector = await listen(async (request, response) => {
    const { resourceSpans } = (await json(request)) as {
      resourceSpans: { scopeSpans: { spans: typeof spans }[] }[];
    };
    spans.push(...resourceSpans.flatMap(({ scopeSpans }) => scopeSpans.flatMap((scope) => scope.spans)));
    response.end('{}');
  });
  onTestFinished(() => void collector.server.close());
  const [health, metrics] = await Promise.all([listen(), listen()]);
  for (const { server } of [health, metrics]) await once(server.close(), 'close');
  const local = (text: string) =>
    text
      .replace('0.0.0.0', '127.0.0.1')
      .replace(/\b(8080|9464)\b/g, (port) => (port === '8080' ? health : metrics).port);
  const argumentsOf = (pattern: RegExp): string[] => JSON.parse(local(instruction(pattern))).slice(1);
  const worker = node(argumentsOf(/^CMD (.*)/m), {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    // Longer than the test, so the spans arrive only if they are flushed at exit.
    OTEL_BSP_SCHEDULE_DELAY: '3600000',
  });
  await worker.printed(/Worker ready/);
  await node(argumentsOf(/^HEALTHCHECK .*CMD (.*)/m)).succeeded();

  const agents = new AgentClient({ client });
  await (await agents.thread('hand-back').send('Secret question')).reply();
  const [healed, parked] = [agents.thread('healed'), agents.thread('parked')];
  for (const thread of [healed, parked]) {
    await (await thread.send(thread.id)).reply();
    await at(`held ${thread.id}`).reached;
  }
  await parked.stop({ keepChildren: true });
  await until(async () => (await parked.status()).result?.status === 'cancelled');
  at('held parked').open();
  await client.workflow.getHandle((await healed.status()).children[0]!.id).terminate();
  await Promise.all([healed.settled(), parked.settled()]);
  at('held healed').open();

  async function totals() {
    const text = await (await fetch(`http://127.0.0.1:${metrics.port}/metrics`)).text();
    const sums: Record<string, number> = {};
    for (const [, name = '', value] of text.matchAll(/^subagents_(\w+)\{.*\} (\d+)$/gm))
      sums[name] = (sums[name] ?? 0) + Number(value);
    return sums;
  }
  await expect.poll(totals).toEqual({
    steps: provider.requests.length,
    tokens: expect.any(Number),
    hand_backs: 1,
    wakes: 1,
    parked_results: 1,
    healed_children: 1,
  });
  expect((await totals()).tokens).toBeGreaterThanOrEqual(
    billOf(provider.requests.filter(({ outcome }) => outcome === 'answered')).weighted,
  );

  worker.child.kill('SIGTERM');
  const { stderr } = await worker.succeeded();
  for (const line of stderr.trim().split('\n'))
    expect(Object.keys(JSON.parse(line))).toEqual(expect.arrayContaining(['time', 'level', 'message']));
  expect(spans.filter(({ name }) => name === 'chat')).toHaveLength(provider.requests.length);
  expect(spans.filter(({ name }) => name === 'execute_tool read_runbook')).toHaveLength(5);
  expect(spans[0]?.attributes).toContainEqual({
    key: 'gen_ai.conversation.id',
    value: { stringValue: 'hand-back' },
  });
  expect(stderr + JSON.stringify(spans)).not.toMatch(new RegExp(`Secret question|${API_KEY}`));
});
