// Usage: npm run chaos -- [--short] [--seed N]
// The seed fixes the trees, the provider's faults and the order of the blows. Where each blow lands is up to timing.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Client, Connection, WorkflowNotFoundError } from '@temporalio/client';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import { AgentClient } from 'durable-subagents/client';
import { startEmbeddedServer } from 'durable-subagents/worker';
import { effectsIn } from '../durability/support/effects.ts';
import { WorkerProcess } from '../durability/support/worker-process.ts';
import { replayAll } from '../replay/replay.ts';
import { Provider } from '../support/provider.ts';
import { range, until } from '../support/waiting.ts';
import { judge, sighting } from './judge.mjs';
import { budgetOf, isGreedy, unreliableModel } from './model.mjs';
import { seeded } from './random.mjs';

const { values } = parseArgs({
  options: { short: { type: 'boolean' }, seed: { type: 'string', default: '1' } },
});
const plan = values.short
  ? { children: 24, kills: 3, restarts: 1, terminations: 2, threadsAtOnce: 4, minutes: 5 }
  : { children: 500, kills: 30, restarts: 3, terminations: 25, threadsAtOnce: 6, minutes: 20 };
const limits = {
  rolloverEvents: 60,
  heartbeatTimeout: 5_000,
  streamTimeout: 3_000,
  watchInterval: 3_000,
  retryDelay: 100,
};

Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });
const began = Date.now();
const random = seeded(values.seed);
const dataDir = mkdtempSync(join(tmpdir(), 'subagents-chaos-'));
const effects = join(dataDir, 'effects.jsonl');
const done = { threads: 0, kills: 0, restarts: 0, providerFaults: {} };
const sightings = [];
const children = new Set();
const terminated = new Set();
const parked = new Map();
const unsettled = new Set();
const problems = [];

const provider = await Provider.start({
  keepBodies: false,
  respond: unreliableModel(random, done.providerFaults, (request, path) => {
    sightings.push(sighting(request, path));
    if (path.includes('/')) children.add(path);
  }),
});
let server = await startEmbeddedServer({ dataDir, port: 0 });
const { address, namespace } = server;
const client = new Client({ connection: Connection.lazy({ address }), namespace });
const agents = new AgentClient({ client, taskQueue: 'chaos' });
const workers = [];

async function startWorker(index) {
  const settings = { address, namespace, taskQueue: 'chaos', providerUrl: provider.url, effects, limits };
  const worker = (workers[index] = new WorkerProcess(settings));
  void worker.exited.then((how) => how !== 'SIGKILL' && problems.push(`a worker crashed:\n${worker.log}`));
  await worker.ready;
}

/** Tries again while the server or every worker is down, as an application would. */
const persistently = (work) =>
  until(
    () =>
      work().catch((error) => {
        if (error.code !== 'unreachable') throw error;
      }),
    { timeout: Infinity },
  );

async function running(type) {
  const ids = [];
  const query = `WorkflowType = '${type}' AND ExecutionStatus = 'Running'`;
  for await (const { workflowId } of client.workflow.list({ query })) ids.push(workflowId);
  return ids.toSorted();
}

async function runThread(id) {
  unsettled.add(id);
  const thread = agents.thread(id, { agent: 'lead', budget: budgetOf(id) });
  await persistently(() => thread.send(id, { id: 'first' }));
  const { stopReason, error } = await thread.settled();
  if (stopReason !== 'finished' && !(isGreedy(id) && stopReason === 'budget'))
    problems.push(`${id} ended as ${stopReason}: ${error}`);
  if (stopReason === 'budget') {
    const status = await persistently(() => thread.status());
    for (const result of status.parked)
      parked.set(result.id, status.children.find((child) => child.id === result.id).task);
  }
  unsettled.delete(id);
}

const blows = {
  async kills(turn) {
    const index = Math.floor(random(turn, 'worker') * workers.length);
    await workers[index].kill();
    done.kills++;
    await startWorker(index);
  },
  async restarts() {
    process.kill(server.pid, 'SIGKILL');
    await server.ended;
    server = await startEmbeddedServer({ dataDir, port: Number(address.split(':')[1]) });
    if (server.address !== address) throw new Error(`Another process took ${address} during a restart.`);
    await until(() => running('agentThread').catch(() => undefined));
    done.restarts++;
  },
  terminations: (turn) =>
    until(async () => {
      const ids = await running('subagent');
      const id = ids[Math.floor(random(turn, 'child') * ids.length)];
      if (!id) return false;
      try {
        await client.workflow.getHandle(id).terminate('Chaos.');
        return terminated.add(id);
      } catch (error) {
        if (!(error instanceof WorkflowNotFoundError)) throw error;
        return false;
      }
    }),
};

async function strike() {
  const order = Object.keys(blows)
    .flatMap((kind) => range(plan[kind]).map((index) => ({ kind, at: random(kind, index) })))
    .toSorted((a, b) => a.at - b.at);
  for (const [turn, { kind }] of order.entries()) {
    // Blows are spread over the work, so that a slow machine does not take them all at the start.
    await until(() => children.size > (turn * plan.children) / order.length, { timeout: Infinity });
    await sleep(random(turn, 'pause') * 1_000);
    await blows[kind](turn);
    if (!values.short) console.error(`${turn + 1}/${order.length} blows, ${children.size} children`);
  }
}

async function drive() {
  await Promise.all([0, 1].map(startWorker));
  let striking = true;
  const feed = async () => {
    // oxlint-disable-next-line no-unmodified-loop-condition -- `strike` ends meanwhile
    while (striking || children.size < plan.children) await runThread(`job${done.threads++}`);
  };
  await Promise.all([strike().then(() => (striking = false)), ...range(plan.threadsAtOnce).map(feed)]);
  await until(async () => (await running('subagent')).length === 0, { timeout: 60_000 }).catch(async () =>
    problems.push(`still running: ${(await running('subagent')).join(', ')}`),
  );
}

const overdue = sleep(plan.minutes * 60_000).then(() => {
  throw new Error(`stuck after ${plan.minutes} minutes: ${[...unsettled].join(', ')}`);
});
await Promise.race([drive(), overdue]).catch((error) => problems.push(error.stack));
await Promise.all(workers.map((worker) => worker.kill()));
await provider.stop();
const replay = await replayAll(client.workflow.list().intoHistories());
problems.push(...replay.failures);
await server.stop();

const verdict = judge({ sightings, effects: effectsIn(effects), terminated, parked });
problems.push(...provider.problems.map(String), ...verdict.problems);
console.log({
  seed: values.seed,
  seconds: Math.round((Date.now() - began) / 1000),
  children: children.size,
  modelRequests: provider.requests.length,
  terminations: terminated.size,
  ...done,
  ...verdict.figures,
  executionsReplayed: replay.count,
});
if (problems.length === 0) rmSync(dataDir, { recursive: true });
console.log(
  problems.length === 0
    ? 'No result lost or read twice, no write run twice, no budget exceeded, no thread stuck.'
    : `${problems.join('\n')}\nFAILED. The server's file and the tools' effects are in ${dataDir}`,
);
process.exit(problems.length === 0 ? 0 : 1);
