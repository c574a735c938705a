import { expect, test } from 'vitest';
import { call, gate, spawn, until } from '../support/harness.ts';
import { MODEL, project, REFUND_CONFIG, unusedPort } from './project.ts';

const refunds = {
  files: { 'subagents.config.mjs': REFUND_CONFIG },
  respond: (request) => request.toolResults[0] ?? call('refund', { order: `A${request.step}` }),
} satisfies Parameters<typeof project>[0];

test('a shell sends, watches, approves and denies through a separate worker', async () => {
  const { start, run, read, id } = await project(refunds);
  const worker = start(['worker', ...MODEL]);
  await until(() => worker.output.stderr.includes('Worker ready'));

  const sent = await run(['send', id, 'Refund it', ...MODEL]);
  expect(sent.code).toBe(3);
  const [approval] = JSON.parse((await run(['status', '--thread', id, '--json'])).stdout).approvals;
  expect(sent.stdout).toContain(`subagents approve ${id} '${approval.id}' ${MODEL.join(' ')} `);
  expect((await run(['approve', id, 'no-such-id'])).stderr).toMatch(/^subagents: .*no-such-id/);
  expect((await run(['status', 'nobody'])).stderr).toMatch(/^subagents: .*no thread "nobody"/);

  const watching = start(['watch', id, '--json']);
  await until(() => watching.output.stdout.includes('approval_requested'));
  expect((await run(['approve', id, approval.id, '--by', 'finance'])).code).toBe(0);
  const events = (await watching.ended).stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(events).toContainEqual(expect.objectContaining({ type: 'approval_answered', by: 'finance' }));
  expect(events.at(-1).type).toBe('settled');

  const second = JSON.parse((await run(['send', id, 'Again', '--json'])).stdout).approval;
  await run(['deny', id, second.id, '--reason', 'Paid already']);
  expect((await run(['watch', id])).stdout).toContain('Paid already');
  expect(read('paid.txt')).toBe('A1\n');
  expect((await run(['list'])).stdout).toMatch(new RegExp(`^${id} +lead `, 'm'));
});

test('a worker serves health and metrics, logs JSON, and finishes its call after SIGTERM', async () => {
  const held = gate();
  const { start, run, id, provider } = await project({ respond: () => held.wait().then(() => 'Done.') });
  const [health, metrics] = [await unusedPort(), await unusedPort()];
  const worker = start([
    'worker',
    ...MODEL,
    `--health-port=${health}`,
    `--metrics-port=${metrics}`,
    '--log-format=json',
  ]);
  const healthStatus = async () =>
    (await fetch(`http://127.0.0.1:${health}/healthz`).catch(() => undefined))?.status;
  await until(async () => (await healthStatus()) === 200);
  expect((await run(['send', id, 'go', '--no-wait'])).code).toBe(0);
  await held.reached;
  expect(await (await fetch(`http://127.0.0.1:${metrics}/metrics`)).text()).toContain('temporal_');

  worker.child.kill('SIGTERM');
  await until(async () => (await healthStatus()) === 503);
  held.open();
  const { code, stderr } = await worker.ended;
  expect(code).toBe(0);
  expect(provider.requests.map((request) => request.outcome)).toEqual(['answered']);
  const logs = stderr
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(logs).toContainEqual(expect.objectContaining({ level: 'info', message: 'Worker ready' }));
});

test('with no address, other commands find the server of a run, and stop ends its tree', async () => {
  const held = gate();
  const { start, run, id } = await project({
    embedded: true,
    respond: (request) =>
      request.task === 'go' ? spawn('explorer', 'Look') : held.wait().then(() => 'Late.'),
  });
  const running = start(['run', 'go', '--thread', id, ...MODEL]);
  await held.reached;
  expect((await run(['status', id])).stdout).toMatch(/└─ ● .*explorer.* running .*Look\nBudget /);
  expect((await run(['stop', id])).stdout).toMatch(/└─ ■ .*explorer.* cancelled /);
  expect(await running.ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('Web UI: http://127.0.0.1:'),
  });
});

test('with nothing running, an approval waits on disk, and approve carries the work on', async () => {
  const { run, read, id } = await project({ ...refunds, embedded: true });
  const { approval } = JSON.parse((await run(['send', id, 'Refund it', '--json', ...MODEL])).stdout);
  expect(read('.subagents/server.json')).toBeUndefined();
  expect(await run(['approve', id, approval.id, ...MODEL])).toMatchObject({ code: 0, stdout: 'Paid.\n' });
  expect(read('paid.txt')).toBe('A1\n');
});

test("with nothing running, send --no-wait needs no key, and keeps the config's agent for a later status", async () => {
  const { run, id, provider } = await project({
    embedded: true,
    files: { 'team.mjs': `export default { agents: [{ name: 'clerk', instructions: 'Work.' }] };` },
  });
  const args = ['send', id, 'go', '--no-wait', '--config', 'team.mjs', '--model', 'openai:gpt-5'];
  expect((await run(args, { env: { OPENAI_API_KEY: '' } })).code).toBe(0);
  const status = JSON.parse((await run(['status', id, '--json'])).stdout);
  expect(status).toMatchObject({ agent: 'clerk', state: 'running' });
  expect(provider.requests).toEqual([]);
});

test('after a kill, status calls no model and harms nothing, and run resumes the thread', async () => {
  const held = gate();
  const { start, run, id, provider, read } = await project({
    embedded: true,
    files: {
      'team.mjs': `export default { limits: { heartbeatTimeout: 2000 }, agents: [{ name: 'clerk', instructions: 'Work.' }] };`,
    },
    respond: (request) => (request.index === 0 ? held.wait().then(() => 'Lost.') : 'Resumed.'),
  });
  const flags = ['--thread', id, '--config', 'team.mjs', ...MODEL];
  const first = start(['run', 'go', ...flags]);
  await held.reached;
  first.child.kill('SIGKILL');
  await until(() => read('.subagents/server.json') === undefined);

  // The lost attempt is charged once its heartbeat has timed out, which makes the thread take a step of its own.
  const status = await until(async () => {
    const outcome = await run(['status', id, '--json']);
    return JSON.parse(outcome.stdout).usage.estimated && outcome;
  });
  expect(status.stderr).toContain('paused');
  expect(provider.requests).toHaveLength(1);
  expect(await run(['run', ...flags])).toMatchObject({ code: 0, stdout: 'Resumed.\n' });
});

test('a shell cancels one child, and resumes it with a message', async () => {
  const held = gate();
  const { start, run, id } = await project({
    respond(request) {
      if (request.task === 'go')
        return request.step === 1 ? spawn('explorer', 'Look') : request.results.at(-1)!.status;
      return request.text.includes('Try again') ? 'Found.' : held.wait().then(() => 'Late.');
    },
  });
  const worker = start(['worker', ...MODEL]);
  await until(() => worker.output.stderr.includes('Worker ready'));
  const sending = start(['send', id, 'go']);
  await held.reached;
  expect((await run(['stop', id, '--child', 'explorer-9'])).stderr).toMatch(
    /no child "explorer-9".*explorer-1/,
  );
  expect((await run(['stop', id, '--child', 'explorer-1'])).code).toBe(0);
  expect((await sending.ended).stdout).toBe('cancelled\n');
  const [child] = JSON.parse((await run(['status', id, '--json'])).stdout).children;
  expect((await run(['send', child.id, 'Try again'])).stderr).toMatch(/but a sub-agent.*--child/);
  expect((await run(['send', id, 'Try again', '--child', 'explorer-1'])).stdout).toBe('completed\n');
});
