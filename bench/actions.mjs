// What Temporal Cloud would bill for a step: from each side's history, and the server's own count of heartbeats.
import { randomUUID } from 'node:crypto';
import { taskOf } from './model.mjs';
import { sidesOf } from './peer.mjs';
import { withRig } from './rig.mjs';

/** An action for each activity, timer and signal, and one for all the local activities of a workflow task. */
async function historyActions(client, workflowId) {
  const { events } = await client.workflow.getHandle(workflowId).fetchHistory();
  const count = (key) => events.filter((event) => event[key]).length;
  const localTasks = events.flatMap(
    (event) => event.markerRecordedEventAttributes?.workflowTaskCompletedEventId.toString() ?? [],
  );
  const others = ['activityTaskScheduled', 'timerStarted', 'workflowExecutionSignaled'].map((name) =>
    count(`${name}EventAttributes`),
  );
  return others.reduce((sum, each) => sum + each, new Set(localTasks).size);
}

/** Each heartbeat that reaches the server moves the time that it shows for the pending activity. */
async function countHeartbeats(client, idOf, running) {
  const seen = new Set();
  let done = false;
  void running.finally(() => (done = true));
  while (!done) {
    const request = { namespace: 'default', execution: { workflowId: await idOf() } };
    const { pendingActivities } = await client.workflowService.describeWorkflowExecution(request);
    for (const { lastHeartbeatTime: at, heartbeatDetails } of pendingActivities)
      if (heartbeatDetails) seen.add(`${at.seconds}.${at.nanos}`);
    await new Promise((resolve) => setTimeout(resolve, 15));
  }
  return seen.size;
}

export async function run() {
  await withRig({ peer: true }, async (rig) => {
    const { peer, local } = sidesOf(rig);
    for (const delay of [1_000, 20_000]) {
      const task = (steps) => taskOf({ id: randomUUID(), steps, bytes: 1_000, delay, pace: 50 });
      const theirs = (side) => async (steps) => historyActions(rig.client, await side(task(steps)));
      const ours = (agent, watched) => async (steps) => {
        const thread = rig.thread(agent);
        const turn = await thread.send(task(steps));
        const watch = async () => {
          for await (const event of thread.events()) if (event.type === 'settled') break;
        };
        const heartbeats = await countHeartbeats(
          rig.client,
          () => thread.id,
          watched ? watch() : turn.reply(),
        );
        return heartbeats + (await historyActions(rig.client, thread.id));
      };
      const sides = {
        peer: theirs(peer),
        'peer with local tools': theirs(local),
        read: ours('reader'),
        write: ours('writer'),
        'read, watched (without its queries)': ours('reader', true),
      };
      // One step is the difference between a job with a tool call and a job with none.
      const counts = await Promise.all(
        Object.entries(sides).map(async ([name, side]) => {
          const [one, none] = await Promise.all([side(1), side(0)]);
          return `${name} ${one - none}`;
        }),
      );
      console.log(`Actions a step, ${delay / 1000} s call: ${counts.join('; ')}`);
    }
  });
}
