import { homedir, hostname } from 'node:os';
import { resolve } from 'node:path';
import proto from '@temporalio/proto';
import { expect, test } from 'vitest';
// It quiets the SDK's logs.
import '../support/app.ts';
import { load, recordings } from './recordings.ts';
import { replayAll } from './replay.ts';
import { scenarios } from './scenarios.mjs';

const executions = () => recordings().flatMap(({ file }) => load(file).map((each) => ({ ...each, file })));

test('every main path has a recording', () => {
  const recorded = new Set(recordings().map(({ scenario }) => scenario));
  expect(Object.keys(scenarios).filter((name) => !recorded.has(name))).toEqual([]);
});

test('every recorded history replays', async () => {
  const all = executions();
  const { count, failures } = await replayAll(all);
  const fileOf = (failure: string) => all.find(({ workflowId }) => failure.startsWith(workflowId))?.file;
  expect(failures.map((failure) => `${fileOf(failure)}: ${failure}`)).toEqual([]);
  expect(count).toBe(all.length);
});

test('a history that the workflows would not have written fails to replay', async () => {
  const [execution] = load('tools.1.json.gz');
  const scheduled = execution?.history.events?.find((event) => event.activityTaskScheduledEventAttributes);
  Object.assign(scheduled?.activityTaskScheduledEventAttributes ?? {}, { activityType: { name: 'another' } });
  expect((await replayAll([execution!])).failures).toEqual([expect.stringMatching(/nondeterminism/i)]);
});

test('no recording names a machine, a process or a path', () => {
  const traces = [`@${hostname()}`, `${homedir()}/`, resolve(import.meta.dirname, '../..'), 'node_modules'];
  for (const { file, history } of executions()) {
    const bytes = Buffer.from(proto.temporal.api.history.v1.History.encode(history).finish());
    expect(
      traces.filter((trace) => bytes.includes(trace)),
      file,
    ).toEqual([]);
  }
});
