import { Client, Connection } from '@temporalio/client';
import { AgentClient } from 'durable-subagents/client';
import type { z } from 'zod';
import type { finding } from './subagents.config.ts';

const client = new Client({
  connection: await Connection.connect({ address: process.env.TEMPORAL_ADDRESS }),
});
const { info } = await client.schedule.getHandle('nightly-audit').describe();
const workflowId = info.recentActions.at(-1)?.action.workflow.workflowId;
if (!workflowId) throw new Error('No audit has run yet. Start one with: schedule.ts --now');

let usd = 0;
for await (const result of new AgentClient({ client }).results<z.infer<typeof finding>>(workflowId)) {
  usd += result.usage.usd ?? 0;
  console.log(JSON.stringify(result.output ?? { unfinished: result.stopReason, report: result.report }));
}
console.error(`Spent $${usd.toFixed(2)}.`);
await client.connection.close();
