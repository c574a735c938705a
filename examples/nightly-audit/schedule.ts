import { Client, Connection, ScheduleAlreadyRunning } from '@temporalio/client';
import type { RunAgentsInput } from 'durable-subagents/workflows';
import { packages } from './subagents.config.ts';

const paths = Object.keys(packages).filter(Boolean).slice(0, 200);
const input: RunAgentsInput = {
  tasks: paths.map((path) => ({ agent: 'auditor', task: `Audit ${path}` })),
  budget: { usd: 20 },
  concurrency: 16,
};
const action = {
  type: 'startWorkflow' as const,
  workflowType: 'runAgents',
  taskQueue: 'subagents',
  args: [input],
};

const client = new Client({
  connection: await Connection.connect({ address: process.env.TEMPORAL_ADDRESS }),
});
const schedule = client.schedule.getHandle('nightly-audit');
try {
  await client.schedule.create({
    scheduleId: schedule.scheduleId,
    spec: { calendars: [{ hour: 2 }] },
    action,
  });
} catch (error) {
  if (!(error instanceof ScheduleAlreadyRunning)) throw error;
  await schedule.update((previous) => ({ ...previous, action }));
}
if (process.argv.includes('--now')) await schedule.trigger();
console.log(`${paths.length} packages are audited each night at 02:00 UTC.`);
await client.connection.close();
