import { defineTool } from 'durable-subagents';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import {
  background,
  call,
  childrenSettled,
  descendants,
  gate,
  gates,
  read,
  spawn,
  team,
  together,
  until,
  type Respond,
} from '../support/harness.ts';
import { endless, forever, ofType, startStage, watch } from './stage.ts';

const started = gates();
const aborted = new Set<string>();
const hang = defineTool({
  description: 'Never ends.',
  inputSchema: z.object({}),
  execute(_, { threadId, abortSignal }) {
    abortSignal.addEventListener('abort', () => aborted.add(threadId));
    void started(threadId).wait();
    return forever;
  },
});
const { app, open } = await startStage({ agents: team({ lead: { tools: { read, hang } } }) });

/** Each of three levels reads a file, starts the next in the background, and then streams without end. */
const NEXT = { go: 'middle', middle: 'leaf' };
const streamingTree: Respond = ({ task, step }) =>
  step > 1
    ? endless
    : together(call('read', { path: `${task}.md` }), NEXT[task] ? background('worker', NEXT[task]) : []);

describe.concurrent('stop', () => {
  test('closes the connections of a three-level tree, and each agent gives its work', async () => {
    const { thread, requests } = open(streamingTree);
    const turn = await thread.send('go');
    const streams = () => requests().filter((request) => request.step === 2);
    await until(() => streams().length === 3);
    await thread.stop();

    const result = await turn.reply();
    await until(() => streams().every((request) => request.outcome === 'abandoned'));
    const status = await thread.status();
    expect([result, ...descendants(status).map((child) => child.result)]).toMatchObject(
      ['go.md', 'middle.md', 'leaf.md'].map((path) => ({
        status: 'cancelled',
        stopReason: 'cancelled',
        reportSource: 'recorded_work',
        report: expect.stringContaining(path),
        work: { read: [path] },
      })),
    );
    expect(status.state).toBe('stopped');
    expect(await thread.settled()).toEqual(result);
    expect(requests()).toHaveLength(6);
  });

  test("with keepChildren keeps a blocking child's result, and calls no model until the user writes", async () => {
    const child = gate();
    const { thread, requests } = open(({ task, step }) => {
      if (task === 'slow') return child.wait().then(() => 'Found it.');
      return step === 1 ? spawn('worker', 'slow') : 'Read.';
    });
    const turn = await thread.send('go');
    await child.reached;
    await thread.stop({ keepChildren: true });
    expect((await turn.reply()).status).toBe('cancelled');
    child.open();
    await thread.settled();

    expect(await thread.status()).toMatchObject({ state: 'stopped', parked: [{ report: 'Found it.' }] });
    expect(requests('go')).toHaveLength(1);
    await (await thread.send('Go on.')).reply();
    expect(requests('go')[1]!.results).toMatchObject([{ status: 'completed' }]);
    expect(await thread.status()).toMatchObject({ state: 'idle', parked: [] });
  });

  test('during one of three parallel tools leaves every call with exactly one result', async () => {
    const { thread, requests } = open(({ step }) =>
      step === 1 ? together(call('read'), call('hang'), call('read')) : 'Back.',
    );
    await thread.send('go');
    const { events, seen } = watch(thread);
    await Promise.all([started(thread.id).reached, seen('tool_result', 2)]);
    await thread.stop();
    const turn = await thread.send('Go on.');

    expect(await turn.reply()).toMatchObject({ status: 'completed', report: 'Back.' });
    const { toolResults } = requests()[1]!;
    expect(toolResults.map((text) => text.startsWith('Outcome unknown'))).toEqual([false, true, false]);
    expect(aborted).toContain(thread.id);
    await seen('run_finished', 2);
    const ids = ofType(events, 'tool_result').map((event) => event.callId);
    expect(ids.sort()).toEqual(['1.1', '1.2', '1.3']);
  });

  test('of an idle thread cancels its background children', async () => {
    const { thread, requests } = open(({ task, step }) =>
      task === 'slow' ? endless : step === 1 ? background('worker', 'slow') : 'Started.',
    );
    await (await thread.send('go')).reply();
    await until(() => requests('slow').length);
    await thread.stop();
    await thread.settled();
    expect(await thread.status()).toMatchObject({ state: 'stopped', children: [{ state: 'cancelled' }] });
    expect(requests('go')).toHaveLength(2);
  });

  test("by Temporal's own cancellation closes the thread, with every report", async () => {
    const { thread, requests } = open(streamingTree);
    await thread.send('go');
    await until(() => requests().length === 6);
    const handle = app.client.workflow.getHandle(thread.id);
    await handle.cancel();
    expect(await handle.result()).toMatchObject({ status: 'cancelled', work: { read: ['go.md'] } });
    expect(descendants(await thread.status()).map(({ state }) => state)).toEqual(['cancelled', 'cancelled']);
  });

  test('right after the first message answers it, and the thread takes the next', async () => {
    const { thread } = open(({ text }) => (text.includes('Again.') ? 'Here.' : endless));
    const turn = await thread.send('go');
    await thread.stop();
    expect((await turn.reply()).status).toBe('cancelled');
    expect((await (await thread.send('Again.')).reply()).report).toBe('Here.');
  });
});

describe.concurrent('cancelling one child', () => {
  test('ends it and all below it, and spares its sibling', async () => {
    const sibling = gate();
    const { thread, requests } = open((request) => {
      if (request.task === 'sibling') return sibling.wait().then(() => 'Fine.');
      if (request.task !== 'go') return streamingTree(request);
      return request.step === 1 ? together(spawn('worker', 'middle'), spawn('worker', 'sibling')) : 'Done.';
    });
    await thread.send('go');
    await until(() => requests('leaf').length === 2);
    await thread.child('worker-1').cancel();
    await childrenSettled(thread, 1);
    sibling.open();

    expect((await thread.settled()).status).toBe('completed');
    const states = descendants(await thread.status()).map(({ task, state }) => `${task} ${state}`);
    expect(states).toEqual(['middle cancelled', 'leaf cancelled', 'sibling completed']);
    expect(requests('go')[1]!.results[0]!.text).toContain('middle.md');
  });

  test('reaches a grandchild, whose parent goes on', async () => {
    const { thread, requests } = open(({ task, step, results }) => {
      if (task === 'leaf') return endless;
      return step === 1 ? spawn('worker', NEXT[task]) : `It is ${results[0]!.status}.`;
    });
    await thread.send('go');
    await until(() => requests('leaf').length);
    await thread.child('worker-1/worker-1').cancel();
    await thread.settled();
    expect((await thread.child('worker-1').status()).result?.report).toBe('It is cancelled.');
  });

  test('that has ended leaves none of its descendants running', async () => {
    const { thread, requests } = open((request) =>
      request.task !== 'go'
        ? streamingTree(request)
        : request.step === 1
          ? spawn('worker', 'middle')
          : 'Done.',
    );
    await thread.send('go');
    await until(() => requests('leaf').length === 2);
    const [middle, leaf] = descendants(await thread.status());
    await app.client.workflow.getHandle(middle!.id).terminate();
    await thread.child(middle!.id).cancel();

    expect(await app.client.workflow.getHandle(leaf!.id).result()).toMatchObject({ status: 'cancelled' });
    await thread.settled();
    await until(() => requests('leaf')[1]!.outcome === 'abandoned');
    expect((await thread.child(leaf!.id).status()).state).toBe('cancelled');
  });
});
