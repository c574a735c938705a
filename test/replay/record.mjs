// Usage: npm run record -- [SCENARIO...]
// Adds one recording of each scenario to histories/.
import { startEmbeddedServer } from 'durable-subagents/worker';
import { App } from '../support/app.ts';
import { save } from './recordings.ts';
import { scenarios } from './scenarios.mjs';

const asked = process.argv.slice(2);
const unknown = asked.find((name) => !Object.hasOwn(scenarios, name));
if (unknown) {
  console.error(`There is no scenario "${unknown}". They are: ${Object.keys(scenarios).join(', ')}.`);
  process.exit(1);
}

const server = await startEmbeddedServer();
for (const name of asked.length > 0 ? asked : Object.keys(scenarios)) {
  let app;
  // Local activities record their worker's identity, which by default names this machine.
  const workerOptions = { identity: 'recorder' };
  await scenarios[name](async (options) => (app = await App.start(server, { ...options, workerOptions })));
  await app.stopWorkers();
  const list = app.client.workflow.list({ query: `TaskQueue = '${app.taskQueue}'` });
  const executions = await Array.fromAsync(list.intoHistories());
  console.log(`${save(name, executions)}: ${executions.length} executions`);
  await app.stop();
}
await server.stop();
