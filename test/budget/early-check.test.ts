import { describe, expect, test } from 'vitest';
import { startStage } from '../control/stage.ts';
import { call, range, team, together } from '../support/harness.ts';

const { app, open } = await startStage({ agents: team() });

/** The names of a workflow's local activities, in order. */
async function localActivities(id: string): Promise<string[]> {
  return (await app.history(id)).flatMap((event) => {
    const data = event.markerRecordedEventAttributes?.details?.data?.payloads?.[0]?.data;
    return data ? JSON.parse(Buffer.from(data).toString()).activity_type : [];
  });
}

describe.concurrent("the budget check that comes with a step's reads", () => {
  test('serves the next model call, so that a step takes one local activity', async () => {
    const reads = together(range(3).map(() => call('read')));
    const { thread } = open(({ step }) => (step <= 2 ? reads : 'Done.'));
    await (await thread.send('go')).reply();
    expect(await localActivities(thread.id)).toEqual(['resolveAgent', 'checkBudget', 'runReads', 'runReads']);
  });

  test('is made again when an output is clipped', async () => {
    const { thread } = open(({ step }) => (step === 1 ? call('read', { tokens: 30_000 }) : 'Done.'));
    await (await thread.send('go')).reply();
    expect((await localActivities(thread.id)).slice(2)).toEqual(['runReads', 'checkBudget']);
  });

  test('is made again when a notice joins the request', async () => {
    const { thread, requests } = open(
      ({ step }) => (step === 1 ? call('read', { tokens: 9_000 }) : 'Done.'),
      {
        budget: 24_000,
      },
    );
    await (await thread.send('go')).reply();
    expect(requests()[1]?.text).toMatch(/50%/);
    expect((await localActivities(thread.id)).slice(2, 4)).toEqual(['runReads', 'checkBudget']);
  });
});
