import { expect, test } from 'vitest';
import { gate, spawn, startApp, team, until } from '../support/harness.ts';

test('a child whose first local activity outlasts its workflow task still replays', async () => {
  const slow = gate();
  const app = await startApp({
    config: () => ({
      agents: team({ worker: { instructions: () => slow.wait().then(() => 'You work.') } }),
      limits: { watchInterval: 1_000 },
    }),
    respond: ({ index }) => (index === 0 ? spawn('worker', 'dig') : 'Done.'),
  });
  const thread = app.thread();
  await thread.send('go');
  await slow.reached;
  const started = await until(async () =>
    (await app.history(thread.id)).find((event) => event.childWorkflowExecutionStartedEventAttributes),
  );
  const { workflowId } = started.childWorkflowExecutionStartedEventAttributes.workflowExecution;
  await until(async () =>
    (await app.history(workflowId)).some((event) => event.workflowTaskCompletedEventAttributes),
  );
  slow.open();

  expect((await thread.settled()).status).toBe('completed');
  await app.replay();
});
