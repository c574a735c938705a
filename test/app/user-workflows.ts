import { executeChild } from '@temporalio/workflow';
import { runAgent } from 'durable-subagents/workflows';

export * from 'durable-subagents/workflows';

export async function triage(ticket: string): Promise<string> {
  const first = await executeChild(runAgent, {
    args: [{ agent: 'lead', task: ticket, context: { tenant: 'a' } }],
  });
  const second = await executeChild(runAgent, {
    args: [{ agent: 'worker', task: `Check: ${first.report}` }],
  });
  return `${second.status}: ${second.report}`;
}
