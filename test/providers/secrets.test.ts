import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { API_KEY, FORMATS, logs, spawn, startApp, team } from '../support/harness.ts';

/** All text in a value, with payloads' bytes read as text too. */
const textIn = (value) =>
  value instanceof Uint8Array
    ? Buffer.from(value).toString()
    : typeof value === 'object' && value
      ? Object.values(value).map(textIn).join('\n')
      : String(value);

describe.concurrent('an API key', () => {
  test.for(FORMATS)('is in no history, log or result, even when %s echoes it in an error', async (format) => {
    const app = await startApp({
      format,
      config: () => ({ agents: team(), limits: { retryDelay: 10 } }),
      respond: ({ index }) =>
        [
          spawn('worker', 'dig'),
          { error: { status: 500, message: `The gateway failed for ${API_KEY}.` } },
          { text: ['a', 'b'], fault: 'cut' },
          { error: { status: 403, message: `This key is wrong: ${API_KEY}.` } },
          'Done.',
        ][index],
    });
    const { thread, status } = await app.run('go');

    expect(JSON.stringify(app.provider.requests[0].headers)).toContain(API_KEY);
    const histories = textIn(
      await Promise.all([thread.id, status.children[0].id].map((id) => app.history(id))),
    );
    expect(histories.match(/The gateway failed|This key is wrong/g)).toEqual(
      expect.arrayContaining(['The gateway failed', 'This key is wrong']),
    );
    for (const text of [
      histories,
      textIn(status),
      inspect(logs, { depth: 10, maxArrayLength: null, maxStringLength: null }),
      app.provider.requests.at(-1).text,
    ])
      expect(text).not.toContain(API_KEY);
  });
});
