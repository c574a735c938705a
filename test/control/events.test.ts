import type { ThreadEvent } from 'durable-subagents';
import { describe, expect, test } from 'vitest';
import {
  background,
  call,
  eventsUntilSettled,
  gate,
  range,
  spawn,
  team,
  together,
  until,
} from '../support/harness.ts';
import { endless, ofType, shownText, startStage, watch } from './stage.ts';

const heartbeats = new Map<string, number>();
const countHeartbeats = (context) => {
  const { heartbeat, info } = context;
  const id = info.workflowExecution.workflowId;
  context.heartbeat = (details) => (heartbeats.set(id, (heartbeats.get(id) ?? 0) + 1), heartbeat(details));
  return {};
};

const workerOptions = { interceptors: { activity: [countHeartbeats] } };

/** One worker runs the workflows, and another their model calls. */
async function startSplitStage() {
  const stage = await startStage({ agents: team() }, { workers: 0, workerOptions });
  await stage.app.startWorker({ enableNonLocalActivities: false });
  await stage.app.startWorker({ workflowBundle: undefined, workflowsPath: undefined });
  return stage;
}

const [{ app, open }, split, rolling] = await Promise.all([
  startStage({ agents: team(), limits: { retryDelay: 10 } }, { workerOptions }),
  startSplitStage(),
  startStage({ agents: team(), limits: { rolloverEvents: 20 } }),
]);

/** What must not depend on when or how a stream was read: each agent's own events, and its text. */
function byAgent(events: ThreadEvent[]) {
  const ids = [...new Set(events.map((event) => event.agentId))].sort();
  return ids.map((id) => ({
    id,
    text: shownText(events, id),
    events: events
      .filter((event) => event.agentId === id && event.type !== 'text')
      .map((event) => ({ ...event, cursor: undefined })),
  }));
}

describe.concurrent('order', () => {
  test("a child's events lie between its start and its result, at every depth", async () => {
    const { thread } = open(({ task, step }) => {
      if (step > 1) return `${task} done`;
      return { go: spawn('worker', 'middle'), middle: spawn('worker', 'leaf'), leaf: call('read') }[task]!;
    });
    await thread.send('go');
    const { events, seen } = watch(thread);
    await seen('settled');

    const step = ['model_started', 'model_finished', 'tool_call'];
    const answer = ['tool_result', 'model_started', 'text', 'model_finished', 'run_finished'];
    const at = (depth: number, types: string[]) => types.map((type) => `${depth} ${type}`);
    const lines = events.map(({ agentId, type }) => `${agentId.split('/').length - 1} ${type}`);
    expect(lines.filter((line, index) => !line.endsWith('text') || line !== lines[index - 1])).toEqual([
      ...at(0, ['message', 'run_started', ...step, 'child_started']),
      ...at(1, ['run_started', ...step, 'child_started']),
      ...at(2, ['run_started', ...step, ...answer]),
      ...at(1, ['child_settled', ...answer]),
      ...at(0, ['child_settled', ...answer, 'settled']),
    ]);
    expect(ofType(events, 'child_settled').map(({ result }) => result.report)).toEqual([
      'leaf done',
      'middle done',
    ]);
  });

  test("a turn's cursor starts at its message, and follows a child that was already live", async () => {
    const child = gate();
    const { thread } = open(async ({ task, step }) => {
      if (task === 'slow') return step === 1 ? call('read') : child.wait().then(() => 'Slow done.');
      return step === 1 ? background('worker', 'slow') : 'Noted.';
    });
    await (await thread.send('first')).reply();
    await child.reached;
    const turn = await thread.send('second');
    await turn.reply();
    const { events, seen } = watch(thread, turn.cursor);
    child.open();
    const { childId } = await seen('child_settled');

    expect(events[0]).toMatchObject({ type: 'message', text: 'second', liveChildren: [childId] });
    expect(shownText(events, childId)).toBe('Slow done.');
    expect(ofType(events, 'tool_call')).toEqual([]);
  });

  test('the stream ends with `closed` when the thread closes, and quietly when its signal aborts', async () => {
    const { thread } = open(() => 'Hello.');
    await thread.send('go');
    const [stays, leaves] = [watch(thread), watch(thread)];
    await Promise.all([stays.seen('settled'), leaves.seen('settled')]);
    await leaves.stop();
    await thread.close();
    await stays.ended;
    expect(stays.events.at(-1)?.type).toBe('closed');
    expect(leaves.events.at(-1)?.type).toBe('settled');
  });
});

const SPEAKERS = [
  { who: 'the thread', task: 'go', open },
  { who: 'a child', task: 'speak', open },
  { who: 'a child whose model call is on another worker', task: 'speak', open: split.open },
];

describe.concurrent('live text', () => {
  test.for(SPEAKERS)('of $who comes word by word, on quick heartbeats', async ({ task: speaker, open }) => {
    const words = range(10).map((index) => `w${index}😀 `);
    let agentId = '';
    const shown = () => shownText(events, (agentId = ofType(events, 'text')[0]?.agentId ?? ''));
    // The provider sends a word only once the watcher has shown the one before.
    const pace = (index: number) =>
      until(
        () =>
          ofType(events, 'model_started').length > (speaker === 'go' ? 0 : 1) &&
          shown() === words.slice(0, index).join(''),
      );
    const { thread, requests } = open(({ task, step }) =>
      task === speaker ? { text: words, pace } : step === 1 ? spawn('worker', 'speak') : 'Done.',
    );
    await thread.send('go');
    const { events, seen } = watch(thread);
    await seen('settled');

    expect(shown()).toBe(words.join(''));
    expect(agentId === thread.id).toBe(speaker === 'go');
    const { receivedAt, closedAt } = requests(speaker)[0]!;
    expect(heartbeats.get(agentId)).toBeGreaterThan((closedAt! - receivedAt) / 1_500 + 2);
  });

  test.for(SPEAKERS)(
    'of $who costs one heartbeat in 1.5 s while nobody watches',
    async ({ task: speaker, open }) => {
      const speech = { text: range(50).map(() => 'word '), pace: 50 };
      const { thread } = open(({ task, step }) =>
        task === speaker ? speech : step === 1 ? spawn('worker', 'speak') : 'Done.',
      );
      const began = Date.now();
      await (await thread.send('go')).reply();
      const { id } = (await thread.status()).children[0] ?? thread;
      expect(heartbeats.get(id)).toBeGreaterThan(0);
      expect(heartbeats.get(id)).toBeLessThanOrEqual((Date.now() - began) / 1_500);
    },
  );

  test('is reset when its stream fails, and ends up equal to the stored text', async () => {
    const { thread, requests } = open(() =>
      requests().length > 1
        ? { text: ['The ', 'right ', 'answer.'] }
        : {
            text: ['A ', 'wrong ', 'start ', 'that ', 'never ends'],
            fault: 'cut',
            faultAfter: 4,
            pace: (index) => index === 3 && until(() => shownText(events, thread.id) === 'A wrong start '),
          },
    );
    await thread.send('go');
    const { events, seen } = watch(thread);
    await seen('settled');

    expect(ofType(events, 'text_reset')).toMatchObject([{ call: 1 }]);
    expect(shownText(events, thread.id)).toBe('The right answer.');
    expect((await thread.transcript()).at(-1)?.text).toBe('The right answer.');
  });

  test('goes on from a cursor in the middle of a reply', async () => {
    const rest = gate();
    const { thread } = open(() => ({ text: ['One ', 'two.'], pace: (index) => index === 1 && rest.wait() }));
    await thread.send('go');
    const first = watch(thread);
    const { cursor, delta } = await first.seen('text');
    await first.stop();
    const second = watch(thread, cursor);
    rest.open();
    await second.seen('settled');
    expect([delta, shownText(second.events, thread.id)]).toEqual(['One ', 'two.']);
  });

  test('reaches a watcher who joins late in a long reply', async () => {
    const long = 'word '.repeat(3_000);
    const rest = gate();
    const { thread } = open(() => ({ text: [long, 'end.'], pace: (index) => index === 1 && rest.wait() }));
    await thread.send('go');
    await rest.reached;
    const { events, seen } = watch(thread);
    await seen('model_started');
    rest.open();
    await seen('settled');
    expect(shownText(events, thread.id)).toBe(`${long}end.`);
  });
});

describe.concurrent('watchers', () => {
  test('add nothing to history', async () => {
    const { thread, requests } = open(({ task }) => (task === 'go' ? spawn('worker', 'speak') : endless));
    await thread.send('go');
    await until(() => requests('speak').length);
    const ids = [thread.id, (await thread.status()).children[0]!.id];
    const lengths = () => Promise.all(ids.map(async (id) => (await app.history(id)).length));
    const before = await lengths();
    await Promise.all(range(5).map(() => watch(thread).seen('text')));
    expect(await lengths()).toEqual(before);
  });

  test('agree across rollovers, whether they stay, keep reconnecting, or resume much later', async () => {
    const { thread } = rolling.open(({ task, step, results, toolResults }) => {
      if (task !== 'go') return step <= 4 ? { text: `${task}${step} `, ...call('read') } : `${task} done.`;
      if (step === 1) return together(spawn('worker', 'a'), background('worker', 'b'));
      if (step === 2) return call('message_subagent', { id: 'worker-1', message: 'Again.' });
      return toolResults.length > 0 ? 'Waiting.' : `Read ${results.length}.`;
    });
    await thread.send('go');
    const stays = watch(thread);
    const hops: ThreadEvent[] = [];
    while (hops.at(-1)?.type !== 'settled') {
      for await (const event of thread.events({ after: hops.at(-1)?.cursor })) {
        if (hops.push(event) % 3 === 0 || event.type === 'settled') break;
      }
    }
    await stays.seen('settled');

    const whole = byAgent(await eventsUntilSettled(thread));
    expect(whole.map(({ text }) => text).slice(1)).toEqual([
      'a1 a2 a3 a4 a done.a done.',
      'b1 b2 b3 b4 b done.',
    ]);
    expect(byAgent(stays.events)).toEqual(whole);
    expect(byAgent(hops)).toEqual(whole);
    // A follow-up starts a new chain of executions, so that of `a` is short.
    for (const { id } of [whole[0]!, whole[2]!])
      expect((await rolling.app.histories(id)).length).toBeGreaterThan(1);

    for (const type of ['child_started', 'text', 'run_finished', 'child_settled']) {
      const index = stays.events.findIndex((event) => event.type === type);
      const resumed = watch(thread, stays.events[index]!.cursor);
      await resumed.seen('settled');
      await resumed.stop();
      expect(byAgent([...stays.events.slice(0, index + 1), ...resumed.events])).toEqual(whole);
    }
  });
});
