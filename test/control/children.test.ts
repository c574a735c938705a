import { describe, expect, test } from 'vitest';
import {
  background,
  call,
  descendants,
  eventsUntilSettled,
  gate,
  read,
  spawn,
  team,
  together,
  until,
} from '../support/harness.ts';
import { endless, ofType, startStage } from './stage.ts';

const { app, open } = await startStage({
  agents: [...team(), { name: 'solo', instructions: 'Alone.', tools: { read } }],
  limits: { maxFollowUps: 2 },
});

const message = (text: string, id = 'worker-1') => call('message_subagent', { id, message: text });

/** Waits until the child's workflow has been sent a later message. */
const instructed = (id: string) =>
  until(async () =>
    (await app.history(id)).some(
      (event) => event.workflowExecutionSignaledEventAttributes?.signalName === 'instruct',
    ),
  );

describe.concurrent('a model', () => {
  test('is offered the tools for children only if it can have some', async () => {
    const { thread, requests } = open(() => 'Hello.', { agent: 'solo' });
    await (await thread.send('go')).reply();
    expect(requests()[0]!.tools).toEqual(['read', 'read_result']);
  });

  test('lists its children, reads what one has done, and cancels it', async () => {
    const { thread, requests } = open(async ({ task, step }) => {
      if (task === 'dig') return step === 1 ? call('read', { path: 'notes.md' }) : endless;
      if (step === 1) return background('worker', 'dig');
      await until(() => requests('dig').length === 2);
      if (step === 2)
        return together(call('inspect_subagents'), call('inspect_subagents', { id: 'worker-1' }));
      return step === 3 ? call('cancel_subagent', { id: 'worker-1' }) : 'Done.';
    });
    await thread.send('go');
    await thread.settled();

    const [list, progress] = requests('go')[2]!.toolResults;
    expect(list).toMatch(/worker-1 \(worker\): running.*"dig"/);
    expect(progress).toMatch(/<subagent_progress>.*notes\.md.*<\/subagent_progress>/s);
    expect(requests('go').at(-1)!.results).toMatchObject([
      { status: 'cancelled', text: expect.stringContaining('notes.md') },
    ]);
  });

  test('reaches neither a sibling nor a grandchild', async () => {
    const tryAll = (id: string) =>
      together(call('inspect_subagents', { id }), message('Hi.', id), call('cancel_subagent', { id }));
    const { thread, requests } = open(async ({ task, step }) => {
      if (task === 'leaf') return endless;
      if (task === 'middle') return spawn('worker', 'leaf');
      if (task === 'go' && step === 1)
        return together(background('worker', 'middle'), spawn('worker', 'nosy'));
      await until(() => requests('leaf').length);
      const [middle, leaf] = descendants(await thread.status());
      if (task === 'nosy') return step === 1 ? tryAll(middle!.id) : 'Done.';
      return step === 2 ? tryAll(leaf!.id) : 'Done.';
    });
    await (await thread.send('go')).reply();

    const refusals = [...requests('nosy')[1]!.toolResults, ...requests('go')[2]!.toolResults];
    expect(refusals).toEqual(Array(6).fill(expect.stringContaining('You have no sub-agent')));
    const states = descendants(await thread.status()).map(({ state }) => state);
    expect(states).toEqual(['waiting', 'running', 'completed']);
  });

  test('steers a live child, which reads the message at its next step and reports once', async () => {
    const { thread, requests } = open(async ({ task, step }) => {
      if (task === 'go') return [background('worker', 'dig'), message('Only Europe.')][step - 1] ?? 'Done.';
      if (step > 1) return 'Europe done.';
      await instructed((await thread.status()).children[0]!.id);
      return call('read');
    });
    await thread.send('go');
    await thread.settled();
    expect(requests('dig')[1]!.text).toContain('<parent_message>\nOnly Europe.\n</parent_message>');
    expect(requests('go').at(-1)!.results).toHaveLength(1);
  });

  test('resumes a finished child with its context up to the cap, which a human message resets', async () => {
    const { thread, requests } = open(({ task, step, newResults, newText }) => {
      if (task === 'count') return `Count ${step}.`;
      if (step === 1) return spawn('worker', 'count');
      return newResults.length > 0 || newText === 'Go on.' ? message('More.') : 'Waiting.';
    });
    await thread.send('go');
    await thread.settled();
    const last = requests('go').at(-1)!;
    expect(last.results.map(({ text }) => /Count \d/.exec(text)?.[0])).toEqual([
      'Count 1',
      'Count 2',
      'Count 3',
    ]);
    expect(last.toolResults[0]).toContain('resumed 2 times, which is the limit (maxFollowUps)');

    await thread.send('Go on.');
    await thread.settled();
    expect(requests('count')).toHaveLength(5);
    expect((await thread.status()).children).toMatchObject([{ result: { report: 'Count 5.' } }]);
  });
});

describe.concurrent('a person', () => {
  test("whose message crosses a child's result gets a follow-up, with a second result", async () => {
    // A child that hands back reads nothing more, so a message sent during its report crosses the result.
    const { open } = await startStage({ agents: team({ worker: { maxSteps: 1 } }) });
    const report = gate();
    const { thread, requests } = open(({ task, step, isReport, newText }) => {
      if (task === 'go') return step === 1 ? spawn('worker', 'dig') : 'Done.';
      if (isReport) return report.wait().then(() => 'First.');
      return step === 1 ? call('read') : `Second, on: ${newText}`;
    });
    await thread.send('go');
    await report.reached;
    await thread.child('worker-1').send('And Asia?');
    report.open();
    await thread.settled();

    expect(requests('go').at(-1)!.results).toMatchObject([
      { status: 'partial', text: expect.stringContaining('First.') },
      { status: 'completed', text: expect.stringContaining('Second, on: And Asia?') },
    ]);
    const events = await eventsUntilSettled(thread);
    expect(ofType(events, 'child_started').map(({ mode }) => mode)).toEqual(['blocking', 'background']);
  });

  test('steers a live grandchild', async () => {
    const leaf = gate();
    const { thread } = open(({ task, step, newText }) => {
      if (step > 1) return newText;
      if (task === 'leaf') return leaf.wait().then(() => 'About to finish.');
      return spawn('worker', task === 'go' ? 'middle' : 'leaf');
    });
    await thread.send('go');
    await leaf.reached;
    const child = thread.child('worker-1/worker-1');
    await child.send('Use metric units.');
    await instructed((await child.status()).id);
    leaf.open();
    await thread.settled();
    expect((await child.status()).result?.report).toBe('Use metric units.');
    await expect(child.send('More.')).rejects.toThrow(/its parent has finished/);
  });

  test('resumes a finished child past the cap, reads its transcript, and the thread is woken', async () => {
    const { thread } = open(({ task, step, results }) => {
      if (task === 'count') return `Count ${step}.`;
      return step === 1 ? spawn('worker', 'count') : `Read ${results.length}.`;
    });
    await (await thread.send('go')).reply();
    const child = thread.child('worker-1');
    for (const count of [2, 3, 4]) {
      await child.send('More.');
      expect((await thread.settled()).report).toBe(`Read ${count}.`);
    }
    expect((await child.transcript()).map(({ source, text }) => `${source}: ${text}`)).toEqual([
      'parent: count',
      'model: Count 1.',
      ...[2, 3, 4].flatMap((count) => ['human: More.', `model: Count ${count}.`]),
    ]);
  });

  test('who names an unknown child is told the known ones', async () => {
    const { thread } = open(({ task, step }) =>
      task === 'go' && step === 1 ? spawn('worker', 'a') : 'Done.',
    );
    await (await thread.send('go')).reply();
    const child = thread.child('worker-7');
    for (const attempt of [() => child.send('Hi.'), () => child.cancel(), () => child.status()]) {
      await expect(attempt()).rejects.toMatchObject({
        code: 'unknown_child',
        message: expect.stringMatching(/no child "worker-7".*are: worker-1\./),
      });
    }
    await expect(thread.child('worker-1').send(' ')).rejects.toThrow('The message is empty.');
    await expect(thread.child('worker-1').send('x'.repeat(70_000))).rejects.toThrow(/maxTaskBytes/);
  });
});
