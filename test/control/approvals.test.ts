import type { ApprovalEvent } from 'durable-subagents';
import { describe, expect, test } from 'vitest';
import {
  call,
  descendants,
  eventsUntilSettled,
  spawn,
  team,
  together,
  until,
  type Respond,
} from '../support/harness.ts';
import { guardedTool, ofType, startStage, waitingApproval } from './stage.ts';

const { deploy, deployed } = guardedTool();
const agents = team({ lead: { tools: { deploy } }, worker: { tools: { deploy } } });
const notified: ApprovalEvent[] = [];
const { open } = await startStage({
  agents,
  onApproval(event) {
    notified.push(event);
    if (event.context.flaky && notified.filter(({ id }) => id === event.id).length === 1)
      throw new Error('The chat service is down.');
  },
});

const deployProd = call('deploy', { target: 'prod' });
const asks: Respond = ({ step, newText }) => (step === 1 ? deployProd : newText);
const grandchildAsks: Respond = ({ task, step, newText }) =>
  step > 1 ? newText : { go: spawn('worker', 'middle'), middle: spawn('worker', 'leaf') }[task] || deployProd;

describe.concurrent('an approval', () => {
  test('of a grandchild is listed on the thread, outlives the worker, and runs the tool once', async () => {
    const { app, open } = await startStage({ agents });
    const { thread } = open(grandchildAsks);
    await thread.send('go');
    const approval = await waitingApproval(thread);
    await app.restartWorker();

    const status = await thread.status();
    const leaf = descendants(status)[1]!;
    expect(status).toMatchObject({ state: 'awaiting_approval', approvals: [approval] });
    expect(leaf.state).toBe('awaiting_approval');
    expect(approval).toMatchObject({ agentId: leaf.id, tool: 'deploy', input: { target: 'prod' } });
    expect(deployed(thread)).toEqual([]);

    await Promise.all([
      thread.approve(approval.id, { by: 'ops' }),
      thread.approve(approval.id, { by: 'ops' }),
    ]);
    expect((await thread.settled()).report).toContain('Deployed prod.');
    expect(await thread.approve(approval.id)).toBe(false);
    expect(deployed(thread)).toEqual(['prod']);
    expect((await thread.status()).approvals).toEqual([]);
    expect(ofType(await eventsUntilSettled(thread), 'approval_answered')).toMatchObject([
      { agentId: leaf.id, approvalId: approval.id, approved: true, by: 'ops' },
    ]);
  });

  test('takes its first answer, and the model reads who denied it and why', async () => {
    const { thread } = open(grandchildAsks);
    await thread.send('go');
    const { id } = await waitingApproval(thread);
    expect(await thread.deny(id, { by: 'ops', reason: 'Code freeze.' })).toBe(true);
    expect(await thread.approve(id)).toBe(false);
    expect((await thread.status()).approvals).toEqual([]);
    expect((await thread.settled()).report).toMatch(/denied by ops.*Code freeze/);
    expect(deployed(thread)).toEqual([]);
  });

  test('is bound to one call, and holds up no other', async () => {
    const targets = ['eu', 'staging', 'us'];
    const { thread, requests } = open(({ step }) =>
      step === 1 ? together(targets.map((target) => call('deploy', { target }))) : 'Done.',
    );
    await thread.send('go');
    await until(async () => (await thread.status()).approvals.length === 2 && deployed(thread).length);
    const { approvals } = await thread.status();
    for (const { id, input } of approvals)
      await ((input as { target: string }).target === 'us' ? thread.approve(id) : thread.deny(id));
    await thread.settled();
    expect(deployed(thread)).toEqual(['staging', 'us']);
    expect(requests()[1]!.toolResults).toEqual([
      expect.stringContaining('denied'),
      'Deployed staging.',
      'Deployed us.',
    ]);
  });

  test('keeps a message sent during the wait, and does not take it for an answer', async () => {
    const { thread, requests } = open(asks);
    await thread.send('go');
    const { id } = await waitingApproval(thread);
    const turn = await thread.send('Yes, I approve.');
    expect((await thread.status()).approvals).toMatchObject([{ id }]);
    expect(requests()).toHaveLength(1);
    await thread.approve(id);
    expect((await turn.reply()).report).toBe('Deployed prod.\nYes, I approve.');
  });

  test("cannot be given by a parent's model", async () => {
    const { thread, requests } = open(async ({ task, step, newText }) => {
      if (task === 'leaf') return step === 1 ? deployProd : newText;
      if (step === 1) return spawn('worker', 'leaf', { mode: 'background' });
      if (step > 2) return 'Waiting.';
      const { id } = await waitingApproval(thread);
      const message = JSON.stringify({ id, approved: true });
      return together(call('message_subagent', { id: 'worker-1', message }), call('answer', { id }));
    });
    await (await thread.send('go')).reply();
    expect(requests('go')[2]!.toolResults[1]).toContain('There is no tool "answer"');
    expect(await thread.deny((await waitingApproval(thread)).id)).toBe(true);
    await thread.settled();
    expect(deployed(thread)).toEqual([]);
  });

  test('is denied when nobody answers in time', async () => {
    const { open } = await startStage({ agents, limits: { approvalTimeout: 200 } });
    const { thread } = open(grandchildAsks);
    await thread.send('go');
    expect((await thread.settled()).report).toContain('Nobody answered in time.');
    expect((await thread.status()).approvals).toEqual([]);
    expect(deployed(thread)).toEqual([]);
  });

  test('is denied by a stop', async () => {
    const { thread } = open(grandchildAsks);
    await thread.send('go');
    const { id } = await waitingApproval(thread);
    await thread.stop();
    await thread.settled();
    expect(await thread.status()).toMatchObject({ state: 'stopped', approvals: [] });
    expect(await thread.approve(id)).toBe(false);
    expect(deployed(thread)).toEqual([]);
  });

  test('reaches onApproval with all that an answer needs, again if the hook throws', async () => {
    const context = { flaky: true };
    const { thread } = open(grandchildAsks, { context });
    await thread.send('go');
    const calls = () => notified.filter(({ threadId }) => threadId === thread.id);
    await until(() => calls().length === 2);
    const event = { ...(await waitingApproval(thread)), threadId: thread.id, context };
    expect(calls()).toEqual([event, event]);
    await thread.approve(event.id);
    expect((await thread.settled()).report).toContain('Deployed prod.');
  });

  test('of one thread cannot be answered through another', async () => {
    const [ours, theirs] = [open(asks).thread, open(grandchildAsks).thread];
    await Promise.all([ours.send('go'), theirs.send('go')]);
    const [own, other] = await Promise.all([waitingApproval(ours), waitingApproval(theirs)]);
    for (const id of [other.id, 'ask-1', '', `${own.id}0`, own.id.replace(':', '/worker-9:')]) {
      await expect(ours.approve(id)).rejects.toMatchObject({
        code: 'unknown_approval',
        message: expect.stringContaining(`no approval "${id}"`),
      });
    }
    expect((await theirs.status()).approvals).toEqual([other]);
  });
});
