import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import {
  background,
  call,
  descendants,
  gate,
  range,
  spawn,
  startApp,
  team,
  together,
  until,
} from '../support/harness.ts';

describe.concurrent('spawning', () => {
  test('answers each bad call with its cause, and runs the good one beside them', async () => {
    const app = await startApp({
      config: () => ({ agents: team(), limits: { maxTaskBytes: 1_000 } }),
      respond: ({ task, step }) =>
        task === 'go' && step === 1
          ? together(
              spawn('worker', 'a', { mode: 'blocking', run_in_background: true }),
              spawn('wizard', 'b'),
              spawn('lead', 'c'),
              spawn('worker', 'é'.repeat(501)),
              spawn('worker', 'd', { handoff: 'x'.repeat(1_001) }),
              spawn('worker', 'e', { token_budget: 10 }),
              spawn('worker', ' '),
              spawn('worker', 'good'),
            )
          : 'Done.',
    });
    const { result, status } = await app.run('go');

    expect(result.status).toBe('completed');
    expect(status.children.map((child) => child.task)).toEqual(['good']);
    expect(app.provider.requestsFor('go').at(-1).toolResults).toEqual(
      [
        /blocking[^]*run_in_background|run_in_background[^]*blocking/,
        /wizard[^]*worker/,
        /lead[^]*worker/,
        /task[^]*1,?000/,
        /handoff[^]*1,?000/,
        /token_budget/,
        /task/,
        /status="completed"/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  test('stops a model that always delegates at the depth cap', async () => {
    const app = await startApp({
      config: () => ({ agents: team() }),
      respond: ({ task, step, toolResults }) => (step === 1 ? spawn('worker', `${task}+`) : toolResults[0]),
    });
    const { result, status } = await app.run('go');

    expect(descendants(status).map((child) => child.task)).toEqual(['go+', 'go++', 'go+++']);
    expect(app.provider.requestsFor('go+++')[0].tools).not.toContain('spawn_subagent');
    expect(descendants(status)[2].result.report).toMatch(/3 levels|depth[^]*3/i);
    expect(result.status).toBe('completed');
  });

  test('refuses the child past maxChildren, and names the cap', async () => {
    const app = await startApp({
      config: () => ({ agents: team(), limits: { maxChildren: 2 } }),
      respond: ({ task, step }) =>
        task === 'go' && step === 1
          ? together(range(3).map((index) => spawn('worker', `part ${index}`)))
          : 'Done.',
    });
    const { status } = await app.run('go');
    expect(status.children).toHaveLength(2);
    expect(app.provider.requestsFor('go')[1].toolResults[2]).toMatch(/\b2\b/);
  });

  test('keeps a whole tree within maxDescendants, and can use all of it', async () => {
    const held = gate();
    const app = await startApp({
      config: () => ({ agents: team(), limits: { maxDescendants: 5 } }),
      respond({ task, step }) {
        if (step > 1 || task.length > 3) return held.wait().then(() => 'Done.');
        return together(range(task === 'go' ? 2 : 4).map((index) => background('worker', task + index)));
      },
    });
    const thread = app.thread();
    await thread.send('go');
    const receipts = () => app.provider.requests.filter(({ task, step }) => task.length === 3 && step === 2);
    await until(() => receipts().length === 2);
    held.open();
    await thread.settled();

    expect(descendants(await thread.status())).toHaveLength(5);
    const refusals = receipts()
      .flatMap((request) => request.toolResults)
      .filter((text) => !text.includes(thread.id));
    expect(refusals).toEqual(range(5).map(() => expect.stringMatching(/\b5\b/)));
  });

  test('gets its slot back however a child ends', async () => {
    const endings = [
      'finished',
      'provider_error',
      'empty_reply',
      'step_limit',
      'budget',
      'time_limit',
      'cancelled',
      'terminated',
      'invalid_output',
      'finished',
    ];
    const agentFor = { step_limit: 'brief', time_limit: 'hasty', invalid_output: 'typed' };
    const variants = {
      brief: { maxSteps: 1 },
      hasty: { timeLimit: 300 },
      typed: { output: z.object({ count: z.number() }) },
    };
    const app = await startApp({
      config() {
        const [lead, worker] = team({ lead: { subagents: ['worker', ...Object.keys(variants)] } });
        const others = Object.entries(variants).map(([name, settings]) => ({ ...worker, name, ...settings }));
        return { agents: [lead, worker, ...others], limits: { maxChildren: 2, maxDescendants: 2 } };
      },
      async respond({ task, step, isReport }) {
        if (task === 'go') {
          const ending = endings[step - 1];
          const options = ending === 'budget' ? { token_budget: 15_000 } : {};
          return ending
            ? together(
                range(2).map((index) => spawn(agentFor[ending] ?? 'worker', `${ending} ${index}`, options)),
              )
            : 'Done.';
        }
        if (isReport || /finished|invalid_output/.test(task)) return 'Some of it.';
        if (task.startsWith('provider_error')) return { error: { status: 401 } };
        if (task.startsWith('empty_reply')) return '';
        if (!/cancelled|terminated/.test(task)) return call('read', { tokens: 2_000 });
        const { id } = (await thread.status()).children.find((child) => child.task === task);
        await (task.startsWith('cancelled')
          ? thread.child(id).cancel()
          : app.client.workflow.getHandle(id).terminate());
        return { fault: 'stall' };
      },
    });
    const thread = app.thread();
    await thread.send('go');

    expect((await thread.settled()).report).toBe('Done.');
    const { results } = app.provider.requests.at(-1);
    expect(results.map((frame) => frame.stopReason)).toEqual(endings.flatMap((ending) => [ending, ending]));
    for (const child of (await thread.status()).children) expect(child.result.report).toMatch(/\S/);
  });

  test('is described to the model with the numbers of the limits', async () => {
    const app = await startApp({
      config: () => ({ agents: team(), limits: { maxChildren: 17, maxDepth: 7, maxDescendants: 91 } }),
      respond: () => 'Done.',
    });
    await app.run('go');
    const { description, schema } = app.provider.requests[0].prompt.tools.find(
      ({ name }) => name === 'spawn_subagent',
    );

    for (const fact of [/\b17\b/, /\b7\b/, /\b91\b/, /worker: Does one task\./])
      expect(description).toMatch(fact);
    expect(schema.required).toEqual(['subagent_type', 'task']);
    expect(Object.keys(schema.properties).sort()).toEqual([
      'handoff',
      'mode',
      'run_in_background',
      'subagent_type',
      'task',
      'token_budget',
    ]);
  });

  test('is not offered to an agent that has no sub-agents', async () => {
    const app = await startApp({
      config: () => ({ agents: team({ lead: { subagents: [] } }) }),
      respond: () => 'Done.',
    });
    await app.run('go');
    expect(app.provider.requests[0].tools.sort()).toEqual(['read', 'read_result']);
  });
});

test.concurrent('a message past maxMessageBytes is refused, and the thread goes on', async () => {
  const app = await startApp({
    config: () => ({ agents: team(), limits: { maxMessageBytes: 1_000 } }),
    respond: () => 'Done.',
  });
  const thread = app.thread();
  await expect(thread.send('é'.repeat(501)).then((turn) => turn.reply())).rejects.toThrow(/1,?000/);
  expect((await (await thread.send('é'.repeat(500))).reply()).report).toBe('Done.');
  expect(app.provider.requests.map((request) => request.text)).toEqual(['é'.repeat(500)]);
});
