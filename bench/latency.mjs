// How soon what happens at the model reaches someone else, and the other way round.
import { randomUUID } from 'node:crypto';
import { on } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { taskOf } from './model.mjs';
import { median, range, withRig } from './rig.mjs';

const summary = (values) =>
  `median ${median(values).toFixed(0)} ms, slowest ${Math.max(...values).toFixed(0)} ms of ${values.length}`;

/** When the model next emits this kind of event for this job. */
async function when(model, kind, id, step) {
  for await (const [event] of on(model.events, kind))
    if (event.id === id && event.step === step) return event.at;
}

async function wake({ model, thread: open }) {
  const id = randomUUID();
  const times = Promise.all([when(model, 'reply', `${id}.0`, 1), when(model, 'request', id, 3)]);
  const thread = open('lead');
  await thread.send(taskOf({ id, children: 1, mode: 'background', childDelay: 400 }));
  await thread.settled();
  const [lastToken, request] = await times;
  return request - lastToken;
}

/** For each word of a child's reply, the time from the model to a watcher of the thread. */
async function text({ model, thread: open }) {
  const written = [];
  const delays = [];
  const note = ({ at }) => written.push(at);
  model.events.on('word', note);
  const thread = open('lead');
  await thread.send(taskOf({ id: randomUUID(), children: 1, childDelay: 3_000, pace: 50 }));
  for await (const event of thread.events()) {
    if (event.type === 'settled') break;
    if (event.type !== 'text') continue;
    for (const _ of event.delta.matchAll(/word/g)) delays.push(performance.now() - written[delays.length]);
  }
  model.events.off('word', note);
  return delays;
}

/** Stops come at different points between two heartbeats. */
async function stop({ model, thread: open }, after) {
  const id = randomUUID();
  const [began, closed] = ['request', 'reply'].map((kind) => when(model, kind, `${id}.0`, 1));
  const thread = open('lead');
  await thread.send(taskOf({ id, children: 1, childDelay: 60_000, pace: 10 }));
  await began;
  await sleep(after);
  const asked = performance.now();
  await thread.stop();
  return (await closed) - asked;
}

export async function run() {
  await withRig({}, async (rig) => {
    const repeat = async (times, measure) => {
      const values = [];
      for (const index of range(times)) values.push(await measure(index));
      return summary(values.flat());
    };
    console.log(
      `From a child's last token to the idle parent's request: ${await repeat(21, () => wake(rig))}`,
    );
    console.log(`From a child's word to a watcher: ${await repeat(3, () => text(rig))}`);
    console.log(
      `From stop() to a child's closed connection: ${await repeat(8, (index) => stop(rig, 200 * index))}`,
    );
  });
}
