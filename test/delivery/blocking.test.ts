import { describe, expect, test } from 'vitest';
import { call, FORMATS, gates, prose, range, spawn, startApp, team, together } from '../support/harness.ts';
import { countTokens } from 'gpt-tokenizer';

const config = () => ({ agents: team() });

describe.concurrent('blocking children', () => {
  test('run together, and one that stays blank is a failure beside two reports', async () => {
    const held = gates();
    const tasks = ['first', 'blank', 'third'];
    const app = await startApp({
      format: 'anthropic',
      config,
      async respond({ task, step }) {
        if (task === 'go') return step === 1 ? together(tasks.map((each) => spawn('worker', each))) : 'Done.';
        held(task).open();
        await Promise.all(tasks.map((each) => held(each).wait()));
        return task === 'blank' ? ' \n' : `Found ${task}.`;
      },
    });
    const { status } = await app.run('go');

    const [, resumed, ...rest] = app.provider.requestsFor('go');
    expect(rest).toEqual([]);
    expect(resumed.toolResults).toHaveLength(3);
    expect(resumed.results).toMatchObject([
      { status: 'completed', text: expect.stringContaining('Found first.') },
      { status: 'failed', stopReason: 'empty_reply' },
      { status: 'completed', text: expect.stringContaining('Found third.') },
    ]);
    expect(status.children[1].result).toMatchObject({
      reportSource: 'recorded_work',
      report: expect.stringMatching(/\S/),
    });
    expect(app.provider.requestsFor('blank')).toHaveLength(3);
  });

  test('start with their task and handoff, and nothing else of the parent', async () => {
    const app = await startApp({
      config,
      respond: ({ system, step }) =>
        system.startsWith('You lead.') && step === 1
          ? spawn('worker', 'Check it.', { handoff: 'It is in row 7.' })
          : 'Done.',
    });
    await app.run('A private remark.');
    const [child] = app.provider.requestsFor('Check it.');
    expect(child.system).toMatch(/^You work\./);
    expect(child.text).toMatch(/^Check it\.[^]*It is in row 7\./);
    expect(JSON.stringify(child.body)).not.toContain('private');
  });

  test.for(FORMATS)('stay distinct when %s gives every call the same id', async (format) => {
    const app = await startApp({
      format,
      config,
      respond({ task, step }) {
        if (task !== 'go') return `Found ${task}.`;
        return step > 3
          ? 'Done.'
          : { toolCalls: [{ ...spawn('worker', `part ${step}`).toolCalls[0], id: 'call_0' }] };
      },
    });
    const { status } = await app.run('go');

    expect(new Set(status.children.map((child) => child.id)).size).toBe(3);
    const [, ...resumed] = app.provider.requestsFor('go');
    expect(resumed.map((request) => request.newResults)).toMatchObject(
      status.children.map(({ id }, index) => [
        { id, text: expect.stringContaining(`Found part ${index + 1}.`) },
      ]),
    );
  });

  test('fit seven long reports into one request, and each can then be read whole', async () => {
    const reports = range(7).map(
      (index) => `Start ${index}. ${prose(9_300, { seed: index }).slice(0, 37_000)} End ${index}.`,
    );
    const pages = reports.map(() => []);
    let reading = -1;
    const app = await startApp({
      config: () => ({
        agents: team({ worker: { maxOutputTokens: 16_000 }, lead: { contextWindow: 1_000_000 } }),
      }),
      respond({ task, step, results, toolResults }) {
        if (task !== 'go') return reports[Number(task)];
        if (step === 1) return together(range(7).map((index) => spawn('worker', String(index))));
        pages[reading]?.push(toolResults[0]);
        const unfinished = reading >= 0 && !toolResults[0].includes(`End ${reading}.`);
        if (!unfinished && ++reading === 7) return 'Done.';
        const offset = unfinished ? Number(/offset\D*(\d+)/.exec(toolResults[0])[1]) : 0;
        return call('read_result', { id: results[reading].id, offset });
      },
    });
    const { result, status } = await app.run('go');

    const clipped = app.provider.requestsFor('go')[1];
    expect(countTokens(clipped.toolResults.join(''))).toBeLessThanOrEqual(25_000);
    expect(result.report).toBe('Done.');
    for (const [index, report] of reports.entries()) {
      expect(clipped.toolResults[index]).toMatch(
        new RegExp(`Start ${index}\\.[^]*read_result[^]*End ${index}\\.`),
      );
      expect(status.children[index].result.report).toBe(report);
      // A page may end inside a line.
      const read = pages[index].join('\n');
      expect(report.split('\n').filter((line) => !read.includes(line)).length).toBeLessThan(
        pages[index].length,
      );
    }
  });
});
