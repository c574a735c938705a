import { describe, expect, test } from 'vitest';
import { background, call, gate, range, startApp, team, together } from '../support/harness.ts';
import type { ProviderRequest } from '../support/harness.ts';
import { childIds, forceRollover, occurrences } from './support/index.ts';

const isCompaction = (request: ProviderRequest) => request.newText.includes('replaced by your summary');

describe.concurrent('compaction', () => {
  test('keeps a long run inside the window, and the transcript whole across it and rollovers', async () => {
    let reads = 0;
    let summaries = 0;
    const app = await startApp({
      window: 20_000,
      config: () => ({
        agents: team({ lead: { contextWindow: 20_000, maxOutputTokens: 2_000 } }),
        limits: { rolloverEvents: 40 },
      }),
      respond(request) {
        if (isCompaction(request)) return `Summary ${++summaries}.`;
        return reads < 20 ? call('read', { tokens: 2_500, path: `part-${reads++}` }) : 'Done.';
      },
    });
    const { thread, result } = await app.run('Read the whole book');

    expect(result.status).toBe('completed');
    expect(summaries).toBeGreaterThanOrEqual(2);
    expect(app.provider.requests.filter((request) => request.outcome !== 'answered')).toEqual([]);
    const { text } = app.provider.requests.at(-1) as ProviderRequest;
    expect(text).toContain('Read the whole book');
    expect(text).toContain(`Summary ${summaries}.`);
    expect(result.usage.weighted).toBe(app.provider.bill.weighted);

    expect((await app.histories(thread.id)).length).toBeGreaterThan(3);
    const transcript = await thread.transcript();
    const parts = transcript.flatMap((message) => message.parts);
    expect(parts.filter((part) => part.type === 'tool-call').map((part) => part.input)).toMatchObject(
      range(20).map((index) => ({ path: `part-${index}` })),
    );
    expect(parts.filter((part) => part.type === 'tool-result')).toHaveLength(20);
    expect(transcript.filter(({ source }) => source === 'summary')).toHaveLength(summaries);
    expect([transcript[0]?.text, transcript.at(-1)?.text]).toEqual(['Read the whole book', 'Done.']);
  });

  test.for(['anthropic', 'responses', 'chat'] as const)(
    'follows an overflow error from %s, and the agent still knows its six open children',
    async (format) => {
      const children = gate();
      let compacted: ProviderRequest | undefined;
      const app = await startApp({
        format,
        window: 12_000,
        config: () => ({ agents: team() }),
        async respond(request) {
          if (request.task.startsWith('part')) return children.wait().then(() => 'Part done.');
          if (isCompaction(request)) return 'A summary that names no child.';
          if (request.task.includes('compacted')) compacted ??= request;
          if (compacted) return `Read ${request.results.length}.`;
          if (request.step === 1)
            return together(range(6).map((index) => background('worker', `part ${index}`)));
          return { ...call('read', { tokens: 4_000 }), reasoning: { text: 'Think.' } };
        },
      });
      const thread = app.thread();
      expect(await (await thread.send('Split the job')).reply()).toMatchObject({ report: 'Read 0.' });

      expect(app.provider.requests.some((request) => request.status === 400)).toBe(true);
      expect(compacted?.text).toContain('Split the job');
      const ids = await childIds(thread);
      expect(ids.filter((id) => compacted?.text.includes(id))).toHaveLength(6);
      expect(compacted?.messages.flatMap((message) => message.reasoning ?? [])).toEqual([]);
      children.open();
      expect(await thread.settled()).toMatchObject({ status: 'completed', report: 'Read 6.' });
    },
  );

  test('never summarises a result that the model has not read', async () => {
    const child = gate();
    let overflowed = false;
    const app = await startApp({
      config: () => ({ agents: team(), limits: { rolloverEvents: 60 } }),
      async respond(request) {
        if (request.task === 'count') return child.wait().then(() => 'There are 4,217.');
        if (isCompaction(request)) return 'A summary.';
        if (request.results.length === 0)
          return request.step === 1 ? background('worker', 'count') : 'Waiting.';
        if (overflowed) return 'Read it.';
        overflowed = true;
        return { error: { status: 400, code: 'context_length_exceeded', message: 'maximum context length' } };
      },
    });
    const thread = app.thread();
    await (await thread.send('go')).reply();
    child.open();
    expect(await thread.settled()).toMatchObject({ report: 'Read it.' });

    const { text, results } = app.provider.requests.at(-1) as ProviderRequest;
    expect(text).toContain('A summary.');
    expect(results).toMatchObject([{ text: expect.stringContaining('There are 4,217.') }]);
    expect(occurrences(text, '4,217')).toBe(1);
    await forceRollover(app, thread.id);
    const sources = (await thread.transcript()).map(({ source }) => source);
    expect(sources).toEqual(['human', 'model', 'tools', 'model', 'result', 'summary', 'model']);
  });
});
