import { describe, expect, test } from 'vitest';
import { forceRollover } from '../durability/support/index.ts';
import { call, gate, range, team, until } from '../support/harness.ts';
import { endless, startStage } from './stage.ts';

const { app, open } = await startStage({ agents: team(), limits: { rolloverEvents: 150 } });

const updates = async (id: string) =>
  (await app.history(id)).filter((event) => event.workflowExecutionUpdateAcceptedEventAttributes).length;

describe.concurrent('those who wait for a result', () => {
  test('share one update, however many they are and however many steps the run takes', async () => {
    const hold = gate();
    const { thread } = open(({ step }) => hold.wait().then(() => (step < 6 ? call('read') : 'Done.')));
    const turns = [await thread.send('go')];
    await hold.reached;
    // More than the ten updates that Temporal lets be in flight.
    for (const index of range(12)) turns.push(await thread.send(`And ${index}.`));
    const results = Promise.all([...turns.map((turn) => turn.reply()), thread.settled()]);
    await until(() => updates(thread.id));
    hold.open();

    expect((await results).map(({ report }) => report)).toEqual(range(14).map(() => 'Done.'));
    expect(await updates(thread.id)).toBe(1);
  });

  test('add nothing to history by giving up and asking again, or once the result is there', async () => {
    const hold = gate();
    const { thread } = open(() => hold.wait().then(() => 'Done.'));
    const turn = await thread.send('go');
    for (const _ of range(3)) {
      const abort = new AbortController();
      const reply = turn.reply({ signal: abort.signal });
      await until(() => updates(thread.id));
      abort.abort(new Error('Enough.'));
      await expect(reply).rejects.toThrow('Enough.');
    }
    hold.open();
    await turn.reply();
    const { length } = await app.history(thread.id);

    await Promise.all([turn.reply(), thread.settled()]);
    expect([await updates(thread.id), (await app.history(thread.id)).length]).toEqual([1, length]);
  });

  test('follow the thread to its next execution', async () => {
    const hold = gate();
    const { thread } = open(({ task, step }) => {
      if (task === 'dig') return hold.wait().then(() => 'Dug.');
      return step === 1 ? call('spawn_subagent', { subagent_type: 'worker', task: 'dig' }) : 'Done.';
    });
    const reply = (await thread.send('go')).reply();
    await Promise.all([hold.reached, until(() => updates(thread.id))]);
    await forceRollover(app, thread.id);
    hold.open();
    expect((await reply).report).toBe('Done.');
  });

  test('are told when the thread is terminated', async () => {
    const { thread, requests } = open(() => endless);
    const reply = (await thread.send('go')).reply().catch((error: unknown) => error);
    await until(async () => requests().length > 0 && (await updates(thread.id)));
    await app.client.workflow.getHandle(thread.id).terminate('No more.');
    expect(await reply).toMatchObject({ code: 'thread_ended', message: expect.stringContaining('No more.') });
  });
});
