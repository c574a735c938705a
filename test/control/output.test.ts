import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { call, read, spawn } from '../support/harness.ts';
import { startStage } from './stage.ts';

const output = z.object({ verdict: z.enum(['ship', 'hold']), risks: z.array(z.string()).default([]) });
const { open } = await startStage({
  agents: [
    { name: 'lead', instructions: 'You lead.', subagents: ['judge'] },
    {
      name: 'judge',
      description: 'Judges.',
      instructions: 'You judge.',
      tools: { read },
      output,
      maxSteps: 4,
    },
  ],
});

async function judge(respond) {
  const { thread, requests } = open(respond, { agent: 'judge' });
  return { result: await (await thread.send('go')).reply(), requests: requests() };
}

describe.concurrent('structured output', () => {
  test('is asked for by its schema, and parsed by it, also from a code fence', async () => {
    const { result, requests } = await judge(() => 'Here:\n```json\n{ "verdict": "ship" }\n```');
    expect(requests[0]!.system).toContain('"enum":["ship","hold"]');
    expect(result).toMatchObject({ status: 'completed', output: { verdict: 'ship', risks: [] } });
  });

  test('is corrected by the model, which is told what is wrong', async () => {
    const answers = ['Ship it.', '{"verdict":"maybe"}', '{"verdict":"hold"}'];
    const { result, requests } = await judge(({ step }) => answers[step - 1]);
    expect(requests[1]!.notices.join()).toContain('not JSON');
    expect(requests[2]!.notices.join()).toContain('verdict');
    expect(result).toMatchObject({ status: 'completed', output: { verdict: 'hold' } });
  });

  test('fails after two corrections, and keeps the last answer in the report', async () => {
    const { result, requests } = await judge(() => '{"verdict":"maybe"}');
    expect(requests).toHaveLength(3);
    expect(result).toMatchObject({ status: 'failed', stopReason: 'invalid_output' });
    expect(result.error).toContain('verdict');
    expect(result.report).toContain('"maybe"');
    expect(result).not.toHaveProperty('output');
  });

  test.for([
    ['{"verdict":"hold"}', { verdict: 'hold', risks: [] }],
    ['I ran out of steps.', undefined],
  ] as const)('is attempted in a report turn: %s', async ([report, expected]) => {
    const { result, requests } = await judge(({ isReport }) => (isReport ? report : call('read')));
    expect(requests.at(-1)!.newText).toContain('JSON that matches your schema');
    expect(result).toMatchObject({ status: 'partial', reportSource: 'report_turn', report });
    expect(result.output).toEqual(expected);
  });

  test("of a child reaches its parent's model and the thread's status", async () => {
    const { thread, requests } = open(({ task, step }) =>
      task === 'rule' ? '{"verdict":"ship"}' : step === 1 ? spawn('judge', 'rule') : 'Done.',
    );
    await (await thread.send('go')).reply();
    expect(requests('go')[1]!.results[0]!.text).toContain('{"verdict":"ship"}');
    expect((await thread.child('judge-1').status()).result?.output).toEqual({ verdict: 'ship', risks: [] });
  });
});
