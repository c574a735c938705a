import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { findTemporal } from '../../src/worker/embedded/find-temporal.ts';
import { background, call, startApp, team, until } from '../support/harness.ts';
import { endless, guardedTool, startStage, waitingApproval } from './stage.ts';

const { deploy, deployed } = guardedTool();
const { app, open } = await startStage({
  agents: team({ lead: { tools: { deploy } }, worker: { tools: { deploy } } }),
  limits: { rolloverEvents: 15 },
});
const executable = await findTemporal();

/** Runs `temporal workflow …`, with none of this process's settings. */
async function temporal(command: string, id: string, flags: string[], input?: unknown) {
  const { address, namespace } = app.server;
  const target = ['--workflow-id', id, '--address', address, '--namespace', namespace];
  const plain = ['--disable-config-env', '--disable-config-file', '--output', 'json'];
  const given = input === undefined ? [] : ['--input', JSON.stringify(input)];
  const args = ['workflow', ...command.split(' '), ...target, ...plain, ...flags, ...given];
  const { stdout } = await promisify(execFile)(executable, args, { env: { HOME: process.env.HOME } });
  return stdout;
}
const start = (command: string, id: string, type: string, input?: unknown) =>
  temporal(command, id, ['--type', type, '--task-queue', app.taskQueue], input);
const signal = (id: string, name: string, input?: unknown) => temporal('signal', id, ['--name', name], input);

describe.concurrent("with plain JSON, Temporal's CLI", () => {
  test('starts a thread, writes to it, reads its status, approves, adds budget and closes it', async () => {
    const { thread } = open(({ step, newText }) =>
      step === 1 ? call('deploy', { target: 'prod' }) : newText,
    );
    await start('start', thread.id, 'agentThread', { budget: 200_000, context: { tenant: 'a' } });
    await signal(thread.id, 'send', 'go');
    await waitingApproval(thread);
    const [{ value }] = JSON.parse(await temporal('query', thread.id, ['--name', 'status'])).queryResult;
    await signal(thread.id, 'answer', { id: value.approvals[0].id, approved: true, by: 'ops' });
    expect((await thread.settled()).report).toBe('Deployed prod.');
    expect(deployed(thread)).toEqual(['prod']);

    await signal(thread.id, 'addBudget', 50_000);
    await signal(thread.id, 'close');
    await app.client.workflow.getHandle(thread.id).result();
    expect(await thread.status()).toMatchObject({ state: 'closed', budget: { total: 250_000 } });
  });

  test('waits for a change', async () => {
    // In an app whose threads do not continue as new meanwhile.
    const other = await startApp({ config: () => ({ agents: team() }), respond: () => 'Done.' });
    const thread = other.thread();
    await thread.send('go');
    const flags = ['--name', 'awaitChange', '--update-id', 'change-1'];
    expect(JSON.parse(await temporal('update execute', thread.id, flags, 0)).result).toBeGreaterThan(0);
    expect((await thread.status()).result?.report).toBe('Done.');
  });

  test('cancels and resumes a child, stops the thread, and is shown its mistakes', async () => {
    const { thread, requests } = open(({ task, step }) =>
      task === 'slow' ? endless : step === 1 ? background('worker', 'slow') : 'Noted.',
    );
    await start('start', thread.id, 'agentThread');
    await signal(thread.id, 'send', { text: 'go' });
    await until(() => requests('slow').length);
    await signal(thread.id, 'cancelChild', { child: 'worker-1' });
    await thread.settled();
    await signal(thread.id, 'sendToChild', { child: 'worker-1', text: 'Try again.' });
    await until(() => requests('slow')[1]?.text.includes('Try again.'));
    await signal(thread.id, 'answer', { id: 'ask-1' });
    await signal(thread.id, 'stop');
    await thread.settled();
    expect(await thread.status()).toMatchObject({
      state: 'stopped',
      children: [{ state: 'cancelled' }],
      rejected: [expect.stringContaining('approved: expected boolean')],
    });
  });

  test('runs one agent to its result', async () => {
    const { id } = open(() => 'Three.').thread;
    const printed = await start('execute', id, 'runAgent', { agent: 'worker', task: 'count' });
    expect(JSON.parse(printed).result).toMatchObject({ status: 'completed', report: 'Three.' });
  });
});

test('the Web UI is given summaries and current details, also after a rollover', async () => {
  const { thread } = open(({ task, step }) => {
    if (task === 'go') return step === 1 ? background('worker', 'Ship [it](x)') : 'Started.';
    return step < 4 ? call('deploy', { target: 'staging' }) : call('deploy', { target: '--prod `x`' });
  });
  await thread.send('go');
  const approval = await waitingApproval(thread);
  const details = async (id: string) => {
    expect((await app.histories(id)).length).toBeGreaterThan(1);
    const handle = app.client.workflow.getHandle(id);
    return (await handle.query<{ currentDetails: string }>('__temporal_workflow_metadata')).currentDetails;
  };
  const [root, child] = [await details(thread.id), await details(approval.agentId)];
  const asked = approval.id + ' ` for `` deploy {"target":"--prod `x`"} ``';
  for (const text of ['awaiting approval', 'spent of', 'Ship \\[it\\]', asked]) {
    expect(root).toContain(text);
    expect(child).toContain(text);
  }
  expect(root).toContain(`/workflows/${encodeURIComponent(approval.agentId)}>), awaiting approval`);
  expect(child).toContain('Deployed staging.');

  const summaries = async (id: string) =>
    (await app.history(id)).map((event) => String(event.userMetadata?.summary?.data ?? '')).join();
  expect(await summaries(thread.id)).toMatch(/lead: step 1.*worker: Ship/);
  expect(await summaries(approval.agentId)).toMatch(/worker: step 1.*worker: deploy.*worker: step 4/);
});
