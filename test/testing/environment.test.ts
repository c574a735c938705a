import { Runtime } from '@temporalio/worker';
import { generateText } from 'ai';
import { defineAgent, defineConfig, defineTool } from 'durable-subagents';
import { callTool, createTestEnvironment, scriptedModel, spawn, together } from 'durable-subagents/testing';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { folder } from '../agents/fixtures.ts';
import { logs, temporalServer } from '../support/harness.ts';

const production = () => {
  throw new Error('The production model was asked for.');
};
const search = defineTool({
  description: 'Search the archive.',
  inputSchema: z.object({ query: z.string() }),
  effect: 'read',
  execute: ({ query }, { context }) => `${query} timed out for ${context.tenant}`,
});
const config = defineConfig({
  model: production,
  models: { fast: production },
  agents: [
    defineAgent({ name: 'lead', instructions: 'Lead.', subagents: ['researcher'] }),
    defineAgent({
      name: 'researcher',
      description: 'Finds.',
      instructions: 'Find.',
      model: 'fast',
      tools: { search },
    }),
  ],
});
const start = (script) =>
  createTestEnvironment({ config, model: scriptedModel(script), server: temporalServer() });

describe.concurrent('the test environment', () => {
  test('runs a tree with real tools on a server of its own, and no production model', async () => {
    const model = scriptedModel({
      Why: [
        spawn('researcher', 'Search'),
        ({ news }) => (news.includes('import timed out for a') ? 'Timeout.' : '?'),
      ],
      Search: [callTool('search', { query: 'import' }), ({ news }) => news],
    });
    await using env = await createTestEnvironment({ config, model });
    const result = await env.run('lead', 'Why did it fail?', {
      context: { tenant: 'a' },
      budget: { usd: 5 },
    });
    expect(result).toMatchObject({ status: 'completed', report: 'Timeout.' });
    expect(result.usage.usd).toBeGreaterThan(0);
  });

  test('gives parallel children the script of the longest key in their task', async () => {
    await using env = await start({
      Compare: [
        together(spawn('researcher', 'Price A'), spawn('researcher', 'Price AB')),
        ({ news }) => news,
      ],
      'Price A': [{ text: 'ten', usage: { input: 700, output: 0 } }],
      'Price AB': ['twelve'],
    });
    const result = await env.run('lead', 'Compare');
    expect(result.report).toMatch(/ten[^]*twelve/);
    expect(result.usage.input).toBeGreaterThan(700);
  });

  test('fails on a call that a child was not scripted to make, though the thread completes', async () => {
    const env = await start({
      Why: [spawn('researcher', 'Search'), 'Done.'],
      Search: [callTool('search', { query: 'x' })],
    });
    await expect(env.run('lead', 'Why')).rejects.toThrow('no step left for "Search"');
    await expect(env.stop()).rejects.toThrow('no step left for "Search"');
  });

  test('answers approvals as it is told, and otherwise fails instead of waiting', async () => {
    const ask = (query: string) => callTool('search', { query });
    await using env = await createTestEnvironment({
      config: { ...config, toolPolicy: { search: { approval: true } } },
      model: scriptedModel({
        Why: [spawn('researcher', 'Search'), ({ news }) => news],
        Search: [together(ask('import'), ask('export')), ({ news }) => news],
        Unanswered: [ask('import')],
      }),
      server: temporalServer(),
    });
    const { report } = await env.run('lead', 'Why', {
      approve: ({ input }) => JSON.stringify(input).includes('import'),
    });
    expect(report).toMatch(/import timed out[^]*denied/);
    await expect(env.run('researcher', 'Unanswered')).rejects.toThrow('waits for approval to run search');
  });

  test("takes an agent file's model alias where the config has no models, as a worker does", async () => {
    const agentsDir = folder({ 'reviewer.md': '---\nmodel: haiku\n---\nReview.' });
    await using env = await createTestEnvironment({
      config: { agentsDir },
      model: scriptedModel({ Check: ['Fine.'] }),
      server: temporalServer(),
    });
    expect((await env.run('reviewer', 'Check')).report).toBe('Fine.');
  });

  test('fails on unused steps', async () => {
    const env = await start({ Why: ['No idea.', 'Unused.'], Search: ['Unused.'] });
    await env.run('lead', 'Why');
    await expect(env.stop()).rejects.toThrow('unused steps: 1 for "Search", 1 for "Why"');
  });
});

test('a scripted model names the tasks that it knows when it meets another', async () => {
  await expect(generateText({ model: scriptedModel({ Why: ['Because.'] }), prompt: 'How' })).rejects.toThrow(
    'nothing for the task "How". It has: "Why"',
  );
});

test('a scripted model rethrows the very assertion that failed in a step', async () => {
  const failure = new Error('The news was wrong.');
  const model = scriptedModel({ Why: [() => Promise.reject(failure)] });
  await expect(generateText({ model, prompt: 'Why' })).rejects.toThrow(failure.message);
  expect(() => model.assertDone()).toThrow(failure);
});

test('an environment keeps the logger that the user installed, also when no worker ran just before', async () => {
  for (const _ of [1, 2]) {
    await using _env = await createTestEnvironment({
      config,
      model: scriptedModel({}),
      server: temporalServer(),
    });
  }
  Runtime.instance().logger.info('Still mine.');
  await expect.poll(() => logs.map(({ message }) => message)).toContain('Still mine.');
});
