// The client's reads and the command, at a usual size and at ten times that.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { startModel, taskOf } from './model.mjs';
import { median, medianOf, withRig } from './rig.mjs';

const MAIN = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const command = (args, env) =>
  promisify(execFile)(process.execPath, [MAIN, ...args], {
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env },
  });

async function readEvents(thread) {
  for await (const event of thread.events()) if (event.type === 'settled') break;
}

export async function runClient() {
  await withRig({}, async (rig) => {
    const jobs = [
      ...[3, 30].map((children) => ({
        name: `${children} children of 5 steps`,
        agent: 'lead',
        children,
        childSteps: 5,
      })),
      ...[40, 400].map((steps) => ({ name: `${steps} steps of 4 KB`, agent: 'reader', steps })),
    ];
    for (const { name, agent, ...job } of jobs) {
      const { id } = rig.thread(agent);
      const thread = () => rig.agents.thread(id, { agent, budget: 1e11 });
      await (await thread().send(taskOf({ id, bytes: 4_000, ...job }))).reply();
      const reads = {
        status: () => thread().status(),
        transcript: () => thread().transcript(),
        events: () => readEvents(thread()),
        'send and reply': async () => (await thread().send('More.')).reply(),
        'subagents status': () => command(['status', '--thread', id, '--address', rig.server.address]),
      };
      const figures = [];
      for (const [read, work] of Object.entries(reads))
        figures.push(`${read} ${(await medianOf(5, work)).toFixed(0)} ms`);
      console.log(`${name}: ${figures.join(', ')}`);
    }
  });
}

export async function runCommand() {
  const model = await startModel();
  const dataDir = mkdtempSync(join(tmpdir(), 'subagents-bench-'));
  const env = { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: 'dummy' };
  const id = randomUUID();
  try {
    const starts = [];
    for (let run = 0; run < 5; run++) {
      const start = performance.now();
      const requested = once(model.events, 'request').then(() => starts.push(performance.now() - start));
      const args = [
        '--model',
        'openai-compatible:loopback',
        '--data-dir',
        dataDir,
        '--thread',
        `${id}-${run}`,
      ];
      await Promise.all([requested, command(['run', taskOf({ id }), ...args], env)]);
    }
    const status = await medianOf(5, () => command(['status', '--thread', `${id}-0`, '--data-dir', dataDir]));
    const help = await medianOf(5, () => command(['--help']));
    console.log(
      `run, to its first model request: ${median(starts).toFixed(0)} ms (${starts[0].toFixed(0)} ms with a new data folder)`,
    );
    console.log(
      `status, when it must start a server and a worker: ${status.toFixed(0)} ms; --help: ${help.toFixed(0)} ms`,
    );
  } finally {
    await model.stop();
    rmSync(dataDir, { recursive: true });
  }
}
