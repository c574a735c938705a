import { expect, test } from 'vitest';
import { gate, range, startApp, team, until } from '../support/harness.ts';

test('a client follows a thread whose history is larger than one gRPC message', async () => {
  const hold = gate();
  const app = await startApp({
    config: () => ({ agents: team() }),
    respond: () => hold.wait().then(() => 'Done.'),
  });
  const thread = app.thread();
  const turn = await thread.send('Go', { id: 'same' });
  await hold.reached;
  // Repeats are dropped, but history keeps them.
  for (const _ of range(5)) await thread.send('x'.repeat(1_000_000), { id: 'same' });

  const signal = AbortSignal.timeout(30_000);
  const reply = turn.reply({ signal });
  const seen: string[] = [];
  const watched = (async () => {
    for await (const { type } of thread.uiStream({ signal })) seen.push(type);
  })();
  await until(() => seen.includes('start-step'));
  hold.open();
  expect((await reply).report).toBe('Done.');
  await watched;
  expect(seen.at(-1)).toBe('finish');
});
