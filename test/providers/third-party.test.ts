import { LLMock } from '@copilotkit/aimock';
import { describe, expect, test } from 'vitest';
import {
  background,
  call,
  FORMATS,
  modelAt,
  onCleanup,
  spawn,
  startApp,
  team,
  together,
} from '../support/harness.ts';

const calls = ({ toolCalls }) => ({
  toolCalls: toolCalls.map(({ name, input }) => ({ name, arguments: JSON.stringify(input) })),
});

/** The mock hands every format over as Chat Completions. */
function respond({ messages }) {
  const text = JSON.stringify(messages);
  const task = JSON.stringify(messages.find((message) => message.role === 'user'));
  const first = !messages.some((message) => message.role === 'assistant');
  if (text.includes('Write your report now')) return { content: 'Dug a little.' };
  if (task.includes('dig')) return calls(call('read', { tokens: 2_000 }));
  if (task.includes('skim')) return first ? calls(call('read')) : { content: 'Skimmed it.' };
  if (first)
    return calls(together(spawn('worker', 'skim'), background('worker', 'dig', { token_budget: 25_000 })));
  return {
    content: text.includes('Dug a little.') && text.includes('Skimmed it.') ? 'Both reported.' : 'Waiting.',
  };
}

describe.concurrent("against a third party's mock", () => {
  test.for(FORMATS)('a thread delegates on %s, and a child that runs out still reports', async (format) => {
    const mock = new LLMock({ host: '127.0.0.1', port: 0 }).on({ predicate: () => true }, respond);
    await mock.start();
    onCleanup(() => mock.stop());
    const app = await startApp({
      config: () => ({ model: modelAt(`${mock.url}/v1`, format), agents: team() }),
      respond: () => ({ error: { status: 404 } }),
    });
    const { result, status } = await app.run('Survey the archive.', { budget: 200_000 });

    expect(result).toMatchObject({ status: 'completed', report: 'Both reported.' });
    expect(status.children.map((child) => child.result)).toMatchObject([
      { status: 'completed', report: 'Skimmed it.' },
      { status: 'partial', stopReason: 'budget', reportSource: 'report_turn', report: 'Dug a little.' },
    ]);
  });
});
