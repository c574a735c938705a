import { defineTool } from 'durable-subagents';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import {
  billOf,
  call,
  descendants,
  prose,
  read,
  until,
  spawn,
  background,
  startApp,
  team,
  together,
} from '../support/harness.ts';

describe.concurrent('a hand-back', () => {
  test('reports from a digest when 200,000 tokens of context meet 10,000 of budget', async () => {
    const ceiling = 600_000;
    const app = await startApp({
      caching: true,
      config: () => ({ agents: team({ worker: { contextWindow: 1_000_000 } }) }),
      respond({ task, step, isReport, promptTokens, billed }) {
        if (isReport) return 'Read 200,000 tokens.';
        if (task === 'go')
          return step === 1 ? spawn('worker', 'Survey the archive.', { token_budget: ceiling }) : 'Done.';
        if (promptTokens < 200_000) return together([9_000, 9_000].map((tokens) => call('read', { tokens })));
        const before = billOf(app.provider.requestsFor(task)).weighted - billed.input;
        return {
          ...call('read'),
          text: 'The newest finding.',
          usage: { input: ceiling - before - 10_020, output: 20 },
        };
      },
    });
    const { status } = await app.run('go', { budget: 32 * ceiling });

    const digest = app.provider.requests.find((request) => request.isReport);
    expect(digest.promptTokens + digest.maxTokens).toBeLessThanOrEqual(10_000);
    expect(digest.tools).toEqual([]);
    expect(digest.text).toMatch(/Survey the archive\.[^]*The newest finding\./);
    expect(status.children[0].result).toMatchObject({
      status: 'partial',
      stopReason: 'budget',
      reportSource: 'report_turn',
    });
    expect(status.children[0].usage.weighted).toBeLessThanOrEqual(ceiling);
  });

  test.for([
    ['never ends', { text: ['Half', ' more'], fault: 'stall' }],
    ['is blank', ' '],
    ['calls a tool', call('save', { path: 'late.md' })],
    ['is refused', { error: { status: 401 } }],
  ])('gives recorded work when the report turn %s', async ([, reportTurn]) => {
    const saved = [];
    const save = defineTool({
      description: 'Save a file.',
      inputSchema: z.object({ path: z.string() }),
      execute({ path }, { record }) {
        saved.push(path);
        record({ written: [path] });
        return 'Saved.';
      },
    });
    const app = await startApp({
      config: () => ({
        agents: team({ worker: { tools: { read, save }, maxSteps: 2 } }),
        limits: { reportTimeout: 2_000, retryDelay: 10 },
      }),
      respond({ task, step, isReport }) {
        if (isReport) return reportTurn;
        if (task === 'go') return step === 1 ? spawn('worker', 'edit') : 'Done.';
        return step === 1
          ? call('read', { path: 'in.md' })
          : { ...call('save', { path: 'out.md' }), text: 'Saving my notes.' };
      },
    });
    const [{ result }] = (await app.run('go')).status.children;

    expect(saved).toEqual(['out.md']);
    expect(result).toMatchObject({
      status: 'partial',
      stopReason: 'step_limit',
      reportSource: 'recorded_work',
    });
    expect(result.work).toMatchObject({ toolCalls: 2, read: ['in.md'], written: ['out.md'] });
    for (const fact of ['in.md', 'out.md', 'Saving my notes.']) expect(result.report).toContain(fact);
  });

  test.for([
    ['step_limit', { maxSteps: 1 }],
    ['time_limit', { timeLimit: 500 }],
  ])('at a %s collects reports from the bottom up', async ([stopReason, limit]) => {
    const app = await startApp({
      config: () => ({ agents: team() }),
      respond({ task, step, isReport, results }) {
        if (isReport)
          return `${task} reports [${results.map(({ text }) => /\w+ reports \[.*\]/.exec(text)).join()}]`;
        if (task === 'go') return [background('worker', 'manage'), 'Started.'][step - 1] ?? call('read');
        return task === 'manage' ? spawn('worker', 'dig') : { fault: 'stall' };
      },
    });
    const thread = app.thread();
    await (await thread.send('go')).reply();
    await until(() => app.provider.requestsFor('dig').length);
    // The limit is set only now, so that it cannot be reached before the whole tree runs.
    await app.restartWorker({ config: () => ({ agents: team({ lead: limit }) }) });
    const result = await (await thread.send('Go on.')).reply();

    expect(result).toMatchObject({ status: 'partial', stopReason, reportSource: 'report_turn' });
    expect(result.report).toBe('go reports [manage reports [dig reports []]]');
    expect(descendants(await thread.status()).map((child) => child.state)).toEqual(['partial', 'partial']);
    expect(app.provider.requests.at(-1).toolChoice).toBe('none');
  });

  test.for([
    [16_000, 'report_turn'],
    [4_000, 'final_message'],
  ])('keeps back no more than a maxReportReserve of %i', async ([maxReportReserve, reportSource]) => {
    const app = await startApp({
      config: () => ({ agents: team(), limits: { maxReportReserve } }),
      respond: () => 'Read it.',
    });
    expect((await app.run(prose(12_000), { budget: 36_000 })).result.reportSource).toBe(reportSource);
  });
});
