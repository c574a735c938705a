import { describe, expect, test } from 'vitest';
import {
  background,
  childrenSettled,
  gate,
  gates,
  prose,
  range,
  startApp,
  team,
  together,
  until,
} from '../support/harness.ts';

const config = () => ({ agents: team() });

/** Unlike `status`, this does not ask every live child. */
const answered = (thread, text) => until(async () => (await thread.transcript()).at(-1)?.text === text);

describe('wakes', () => {
  test('stop after 16 that each spawn, and a human message drains what was parked', async () => {
    const held = gates();
    const app = await startApp({
      config,
      respond({ task, results, toolResults, newText }) {
        if (task !== 'go')
          return held(task)
            .wait()
            .then(() => `Found ${task}.`);
        if (toolResults.length > 0) return `Spawned ${results.length}.`;
        return newText.includes('Found part 17.')
          ? 'Woken again.'
          : background('worker', `part ${results.length}`);
      },
    });
    const thread = app.thread();
    await thread.send('go');
    for (const index of range(17)) {
      await answered(thread, `Spawned ${index}.`);
      held(`part ${index}`).open();
    }

    expect(await thread.settled()).toMatchObject({ status: 'partial', stopReason: 'wake_limit' });
    expect((await thread.status()).parked).toMatchObject([{ report: 'Found part 16.' }]);
    expect(app.provider.requestsFor('go')).toHaveLength(17 * 2);

    await (await thread.send('Go on.')).reply();
    expect(app.provider.requestsFor('go')[34].newResults).toMatchObject([
      { text: expect.stringContaining('part 16') },
    ]);
    expect((await thread.status()).parked).toEqual([]);
    held('part 17').open();
    expect((await thread.settled()).report).toBe('Woken again.');
  });

  test('that only read are never capped', async () => {
    const held = gates();
    const app = await startApp({
      config,
      respond({ task, step, results }) {
        if (task !== 'go')
          return held(task)
            .wait()
            .then(() => 'Found it.');
        return step === 1
          ? together(range(32).map((index) => background('worker', `part ${index}`)))
          : `Read ${results.length}.`;
      },
    });
    const thread = app.thread();
    await thread.send('go');
    for (const index of range(32)) {
      await answered(thread, `Read ${index}.`);
      held(`part ${index}`).open();
    }

    expect(await thread.settled()).toMatchObject({ status: 'completed', report: 'Read 32.' });
    expect((await thread.transcript()).at(-1).run).toBe(1 + 32);
  });

  test('starve neither a human message nor any of 100 waiting results', async () => {
    const [children, busy] = [gate(), gate()];
    const app = await startApp({
      config: () => ({ agents: team(), limits: { maxChildren: 100 } }),
      respond({ task, step }) {
        if (task !== 'go') return children.wait().then(() => prose(400));
        if (step === 1) return together(range(100).map((index) => background('worker', `part ${index}`)));
        return busy.wait().then(() => 'Noted.');
      },
    });
    const thread = app.thread();
    await thread.send('go');
    await busy.reached;
    children.open();
    await until(() => app.provider.requestsFor('part').length === 100);
    await childrenSettled(thread, 100);
    await thread.send('How is it going?');
    busy.open();

    expect((await thread.settled()).status).toBe('completed');
    const requests = app.provider.requestsFor('go');
    expect(requests[2].newText).toContain('How is it going?');
    const ids = requests.at(-1).results.map((frame) => frame.id);
    expect([ids.length, new Set(ids).size]).toEqual([100, 100]);
  });
});
