import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { taskOf } from './model.mjs';
import { median, megabytes, range, time, withRig } from './rig.mjs';

export async function runWide() {
  await withRig({}, async (rig) => {
    let most = 0;
    const query = "WorkflowType = 'subagent' AND ExecutionStatus = 'Running'";
    const counting = setInterval(async () => {
      most = Math.max(most, (await rig.client.workflow.count(query)).count);
    }, 2_000);
    const threads = range(100).map(() => rig.thread('lead'));
    const took = await time(() =>
      Promise.all(
        threads.map(async (thread) => {
          await thread.send(
            taskOf({ id: randomUUID(), children: 10, childSteps: 3, bytes: 4_000, childDelay: 2_000 }),
          );
          await thread.settled();
        }),
      ),
    );
    clearInterval(counting);
    const { peak } = await rig.memory();
    const children = [];
    for (const thread of threads) children.push(...(await thread.status()).children);
    const completed = children.filter((child) => child.result?.status === 'completed').length;
    const lost = children.filter((child) => child.usage.estimated).length;
    console.log(
      `1,000 sub-agents on 100 threads, 4 calls of 2 s each: ${completed} completed, ${most} live at once, ${lost} lost a call;` +
        ` ${(took / 1000).toFixed(0)} s; peak memory ${megabytes(peak)}`,
    );
  });
}

export async function runIdle() {
  await withRig({}, async (rig) => {
    const ids = [];
    const inBatches = async (items, work) => {
      const results = [];
      for (let at = 0; at < items.length; at += 25)
        results.push(...(await Promise.all(items.slice(at, at + 25).map(work))));
      return results;
    };
    await inBatches(range(2_000), async () => {
      const thread = rig.thread('reader');
      await (await thread.send(taskOf({ id: randomUUID() }))).reply();
      ids.push(thread.id);
    });
    const look = async (id) => {
      const handle = rig.client.workflow.getHandle(id);
      const [{ raw }, { events }] = await Promise.all([handle.describe(), handle.fetchHistory()]);
      const count = (name) => events.filter((event) => event[`timer${name}EventAttributes`]).length;
      const tasks = raw.pendingActivities.length + (raw.pendingWorkflowTask ? 1 : 0);
      return { tasks, timers: count('Started') - count('Fired') - count('Canceled') };
    };
    await sleep(1_000);
    const found = await inBatches(ids, look);
    const sum = (key) => found.reduce((total, each) => total + each[key], 0);
    console.log(
      `2,000 idle threads: ${sum('tasks')} tasks, ${sum('timers')} timers; worker memory ${megabytes((await rig.memory()).rss)}`,
    );
  });
}

async function longRun(name, agent, settings, marks) {
  await withRig({}, async (rig) => {
    const times = [];
    const memory = {};
    let largest = 0;
    rig.model.events.on('request', async ({ step, bytes }) => {
      times[step] = performance.now();
      largest = Math.max(largest, bytes);
      if (marks.includes(step)) memory[step] = (await rig.memory({ collect: true })).rss;
    });
    const thread = rig.thread(agent);
    assert.equal(
      (await (await thread.send(taskOf({ id: randomUUID(), ...settings }))).reply()).report,
      'Done.',
    );
    const executions = await rig.executions(thread.id);
    const most = (key) => Math.max(...executions.map((execution) => execution[key]));
    console.log(
      `${name}: ${executions.length} executions, at most ${most('events')} events and ${megabytes(most('bytes'))}; largest request ${megabytes(largest)}`,
    );
    for (const mark of marks) {
      const step = median(range(200).map((back) => times[mark - back] - times[mark - back - 1]));
      console.log(
        `  at step ${mark}: ${step.toFixed(1)} ms a step (median of 200), worker ${megabytes(memory[mark])}`,
      );
    }
  });
}

export async function runLong() {
  await longRun(
    '5,000 steps of 1 KB, in a window of 64,000 tokens',
    'compacting',
    { steps: 5_000, bytes: 1_000 },
    [500, 1_500, 3_000, 5_000],
  );
  await longRun(
    '3,000 steps on a 4 MB context',
    'reader',
    { steps: 3_000, big: 200, bytes: 20_000, last: 20 },
    [500, 1_500, 3_000],
  );
}
