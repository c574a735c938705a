import { defineTool } from 'durable-subagents';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { call, FORMATS, prose, range, spawn, startApp, team, together } from '../support/harness.ts';

describe.concurrent.each(FORMATS)('a bad reply, as %s', (format) => {
  test('with broken arguments runs no tool, and the model is told why', async () => {
    const notes = [];
    const note = defineTool({
      description: 'Keep a note.',
      inputSchema: z.object({ text: z.string() }),
      execute: ({ text }) => notes.push(text),
    });
    const replies = [
      { toolCalls: [{ name: 'note', arguments: '{"text": "cut he' }] },
      call('note', { text: prose(5_000) }),
      together(call('note', { text: 7 }), call('nite', { text: 'x' }), call('note', { text: 'whole' })),
      'Done.',
    ];
    const app = await startApp({
      format,
      config: () => ({ agents: team({ lead: { tools: { note }, maxOutputTokens: 2_000 } }) }),
      respond: ({ index }) => replies[index],
    });
    const { result } = await app.run('go');

    expect(result.report).toBe('Done.');
    expect(notes).toEqual(['whole']);
    const [, broken, cut, mixed] = app.provider.requests;
    expect(broken.toolResults).toEqual([expect.stringMatching(/JSON/)]);
    expect(cut.newText).toMatch(/JSON|cut/);
    expect(mixed.toolResults).toEqual([
      expect.stringMatching(/string/),
      expect.stringMatching(/nite[^]*note/),
      '1',
    ]);
  });

  test('that is all reasoning, up to the cap, is never an empty success', async () => {
    const app = await startApp({
      format,
      config: () => ({ agents: team({ lead: { maxOutputTokens: 1_100 } }) }),
      respond: ({ task }) =>
        task === 'once' && app.provider.requestsFor(task).length > 1
          ? 'An answer.'
          : { reasoning: { text: prose(2_000) }, text: 'Unreached.' },
    });
    expect((await app.run('always')).result).toMatchObject({
      status: 'failed',
      stopReason: 'empty_reply',
      report: expect.stringMatching(/\S/),
    });
    expect((await app.run('once')).result).toMatchObject({ status: 'completed', report: 'An answer.' });
  });
});

describe.concurrent('text', () => {
  test('that was cut at the output cap is not passed off as a whole answer', async () => {
    const app = await startApp({
      config: () => ({ agents: team({ lead: { maxOutputTokens: 1_100 } }) }),
      respond: ({ index }) => (index === 0 ? prose(2_000) : 'A shorter answer.'),
    });
    const { result } = await app.run('go');
    expect(app.provider.requests[1].notices).toHaveLength(1);
    expect(result.report).toContain('A shorter answer.');
  });

  // The provider refuses a request with a lone surrogate anywhere in it, which fails the test.
  test('is well formed wherever it is clipped, paged or digested', async () => {
    const faces = (shift) => 'x'.repeat(shift) + '😀'.repeat(6_000) + 'x'.repeat(shift);
    const emoji = defineTool({
      description: 'Draw faces.',
      inputSchema: z.object({ shift: z.number() }),
      effect: 'read',
      execute: ({ shift }) => (shift < 0 ? 'half \ud83d of one' : faces(shift)),
    });
    const app = await startApp({
      config: () => ({
        agents: team({ lead: { tools: { emoji } } }),
        limits: { maxToolResultTokens: 1_001 },
      }),
      respond({ task, step, results, isReport }) {
        if (isReport) return 'Saw faces.';
        if (!task.startsWith('go')) return faces(task.length % 2);
        if (step === 1)
          return together(range(2).map((shift) => spawn('worker', 'x'.repeat(shift) + '😀'.repeat(300))));
        if (step === 2)
          return together(range(2).map((offset) => call('read_result', { id: results[0].id, offset })));
        return together([-1, 0, 1, 2].map((shift) => call('emoji', { shift })));
      },
    });
    const { result, status } = await app.run('go \udc00', { budget: 120_000 });

    expect(app.provider.problems).toEqual([]);
    expect(result.report).toBe('Saw faces.');
    const seen = app.provider
      .requestsFor('go')
      .slice(1, 4)
      .flatMap((request) => request.toolResults);
    expect(seen.filter((text) => text.includes('😀'))).toHaveLength(7);
    expect(seen.filter((text) => text.includes('\ufffd'))).toEqual(['half \ufffd of one']);
    for (const child of status.children) expect(child.task.isWellFormed()).toBe(true);
  });
});
