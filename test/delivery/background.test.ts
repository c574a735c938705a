import { describe, expect, test } from 'vitest';
import {
  background,
  call,
  childrenSettled,
  gate,
  gates,
  provenances,
  range,
  spawn,
  startApp,
  team,
  together,
  until,
} from '../support/harness.ts';

const config = () => ({ agents: team() });

describe.concurrent('a background result', () => {
  test('is read at the next step, once, without waiting for its siblings', async () => {
    const held = gates();
    const app = await startApp({
      config,
      async respond({ task, step }) {
        if (task !== 'go')
          return held(task)
            .wait()
            .then(() => `Found ${task}.`);
        if (step === 1) return together(range(3).map((index) => background('worker', `part ${index}`)));
        if (step === 5) return 'Done.';
        held(`part ${4 - step}`).open();
        await childrenSettled(thread, step - 1);
        return call('read');
      },
    });
    const thread = app.thread();
    await thread.send('go');
    expect(await thread.settled()).toMatchObject({ status: 'completed', report: 'Done.' });

    const requests = app.provider.requestsFor('go');
    const read = requests.map((request) => request.newResults.map((frame) => /part \d/.exec(frame.text)[0]));
    expect(read).toEqual([[], [], ['part 2'], ['part 1'], ['part 0']]);
    expect(requests.at(-1).results).toHaveLength(3);
    expect(requests.at(-1).newMessages.find((message) => message.text.includes('part 0')).role).toBe('user');
  });

  test.for([
    ['alone', []],
    ['together with a human message', ['And one more thing.']],
  ])('that arrives during the last model call, %s, is read in the same run', async ([, messages]) => {
    const [child, lastCall] = [gate(), gate()];
    const app = await startApp({
      config,
      async respond({ task, step }) {
        if (task === 'look') return child.wait().then(() => 'Found it.');
        if (step === 1) return background('worker', 'look');
        return step === 2 ? lastCall.wait().then(() => 'Nothing yet.') : 'Read it.';
      },
    });
    const thread = app.thread();
    const turn = await thread.send('go');
    await lastCall.reached;
    child.open();
    await Promise.all([childrenSettled(thread, 1), ...messages.map((message) => thread.send(message))]);
    lastCall.open();

    expect((await turn.reply()).report).toBe('Read it.');
    expect(await provenances(thread)).toEqual(['human']);
    const requests = app.provider.requestsFor('go');
    expect(requests).toHaveLength(3);
    expect(requests[2].newResults).toHaveLength(1);
    for (const message of messages) expect(requests[2].newText).toContain(message);
  });

  test('wakes an idle thread once, as the system', async () => {
    const child = gate();
    const app = await startApp({
      config,
      respond: ({ task, step }) =>
        task === 'look'
          ? child.wait().then(() => 'Found it.')
          : [background('worker', 'look'), 'Started.', 'Read it.'][step - 1],
    });
    const thread = app.thread();
    expect((await (await thread.send('go')).reply()).report).toBe('Started.');
    child.open();

    expect((await thread.settled()).report).toBe('Read it.');
    expect(await provenances(thread)).toEqual(['human', 'system']);
    const [, receipt, wake, ...rest] = app.provider.requestsFor('go');
    const [{ id }] = (await thread.status()).children;
    expect(receipt.toolResults).toEqual([expect.stringContaining(id)]);
    expect(wake.newResults).toMatchObject([
      { id, agent: 'worker', status: 'completed', stopReason: 'finished' },
    ]);
    expect(rest).toEqual([]);
  });

  test('goes to the sub-agent that asked for it, which waits for it before it reports', async () => {
    const held = gates();
    const app = await startApp({
      config,
      respond({ task, step, results }) {
        if (task === 'go') return step === 1 ? spawn('worker', 'manage') : 'Done.';
        if (task !== 'manage')
          return held(task)
            .wait()
            .then(() => `Detail ${task}.`);
        if (step === 1)
          return together(background('worker', 'a'), spawn('worker', 'b', { run_in_background: true }));
        return `I have read ${results.length}.`;
      },
    });
    const thread = app.thread();
    await thread.send('go');
    for (const [index, task] of ['a', 'b'].entries()) {
      await until(() => app.provider.requestsFor('manage')[index + 1]?.closedAt);
      held(task).open();
    }
    await thread.settled();

    const last = app.provider.requestsFor('go').at(-1);
    expect(last.results).toMatchObject([
      { status: 'completed', text: expect.stringContaining('I have read 2.') },
    ]);
    expect(last.text).not.toContain('Detail');
  });

  test('is read while 31 siblings are still open', async () => {
    const held = gates();
    const app = await startApp({
      config,
      respond({ task, step, results }) {
        if (task !== 'go')
          return held(task)
            .wait()
            .then(() => `Found ${task}.`);
        return step === 1
          ? together(range(32).map((index) => background('worker', `part ${index}`)))
          : `Read ${results.length}.`;
      },
    });
    const thread = app.thread();
    await (await thread.send('go')).reply();
    await Promise.all(range(32).map((index) => held(`part ${index}`).reached));
    held('part 31').open();

    const wake = await until(() => app.provider.requestsFor('go')[2]);
    expect(wake.results).toMatchObject([{ text: expect.stringContaining('Found part 31.') }]);
  });
});
