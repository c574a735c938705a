// Time per step and history, beside @temporalio/ai-sdk. Rounds alternate between the sides, after a warm-up.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { taskOf } from './model.mjs';
import { BUDGET, median, megabytes, range, time, withRig } from './rig.mjs';

const WORK = [
  { name: '40 steps, 1 KB', agents: 1, steps: 40, bytes: 1_000 },
  { name: '40 steps, 16 KB', agents: 1, steps: 40, bytes: 16_000 },
  { name: '30 agents, 8 steps, 4 KB', agents: 30, steps: 8, bytes: 4_000 },
];

/** Each side runs one agent to its answer, and gives its workflow id. */
export function sidesOf(rig) {
  const ours = (agent) => async (task) => {
    const thread = rig.thread(agent);
    assert.match((await (await thread.send(task)).reply()).report, /Done\.$/);
    return thread.id;
  };
  const peer = (local) => async (task) => {
    const workflowId = randomUUID();
    assert.equal(
      await rig.client.workflow.execute('agent', { workflowId, taskQueue: 'peer', args: [{ task, local }] }),
      'Done.',
    );
    return workflowId;
  };
  const workflow = async (task) => {
    const workflowId = randomUUID();
    const args = [{ agent: 'reader', task, budget: BUDGET }];
    const result = await rig.client.workflow.execute('runAgent', {
      workflowId,
      taskQueue: 'subagents',
      args,
    });
    assert.match(result.report, /Done\.$/);
    return workflowId;
  };
  return { workflow, read: ours('reader'), write: ours('writer'), peer: peer(false), local: peer(true) };
}

async function perStep(rig, side, { agents, steps, bytes }) {
  const ids = range(agents).map(() => randomUUID());
  const total = await time(() => Promise.all(ids.map((id) => side(taskOf({ id, steps, bytes })))));
  for (const id of ids) assert.equal(rig.model.steps.get(id), steps + 1);
  return total / agents / steps;
}

async function compare(rig, work, rounds) {
  const sides = Object.entries(sidesOf(rig));
  const times = Object.fromEntries(sides.map(([name]) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, side] of sides) times[name].push(await perStep(rig, side, work));
  }
  return Object.fromEntries(sides.map(([name]) => [name, median(times[name])]));
}

async function table(rig, works, rounds) {
  await compare(rig, { agents: 8, steps: 20, bytes: 2_000 }, 1);
  for (const work of works) {
    const { workflow, read, write, peer, local } = await compare(rig, work, rounds);
    const ms = (value) => `${value.toFixed(1)} ms`;
    const times = (ours, theirs) => `${(theirs / ours).toFixed(2)}x`;
    console.log(
      `${work.name}: peer ${ms(peer)}, peer with local tools ${ms(local)};` +
        ` read ${ms(read)} (${times(read, peer)}, ${times(read, local)}); write ${ms(write)} (${times(write, peer)});` +
        ` read through runAgent ${ms(workflow)} (${times(workflow, peer)}, ${times(workflow, local)})`,
    );
  }
}

export async function run() {
  await withRig({ peer: true }, async (rig) => {
    await table(rig, WORK, 5);
    const { read, peer } = sidesOf(rig);
    const history = async (side, steps) => {
      const executions = await rig.executions(await side(taskOf({ id: randomUUID(), steps, bytes: 16_000 })));
      return executions.reduce((sum, { bytes }) => sum + bytes, 0);
    };
    const [theirs, ours, tenfold] = [
      await history(peer, 40),
      await history(read, 40),
      await history(read, 400),
    ];
    console.log(
      `History, 40 steps of 16 KB: peer ${megabytes(theirs)}, ours ${megabytes(ours)} (${(theirs / ours).toFixed(1)}x smaller)`,
    );
    console.log(
      `History, 400 steps of 16 KB: ours ${megabytes(tenfold)} (${(tenfold / ours).toFixed(1)}x that of 40)`,
    );
  });
}

export async function runStock() {
  const works = WORK.map((work) =>
    work.agents > 1 ? work : { ...work, name: work.name.replace('40', '20'), steps: 20 },
  );
  await withRig({ peer: true, stock: true, workers: 2 }, (rig) => table(rig, works, 3));
}
