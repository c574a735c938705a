import { anthropic } from '@ai-sdk/anthropic';
import { defineAgent, defineConfig, defineTool } from 'durable-subagents';
import { z } from 'zod';

const runbooks: Record<string, string> = {
  api: 'Check the error rate. Roll back if it rose with the last deploy.',
  database: 'Check the replica lag. Fail over if it passes five minutes.',
};

const readRunbook = defineTool({
  description: "Read a service's runbook.",
  inputSchema: z.object({ service: z.enum(Object.keys(runbooks)) }),
  effect: 'read',
  execute: ({ service }) => runbooks[service],
});

export default defineConfig({
  model: anthropic('claude-sonnet-4-5'),
  agents: [
    defineAgent({
      name: 'lead',
      instructions: 'Advise the on-call engineer. Have a researcher look into each service.',
      subagents: ['researcher'],
      budget: { usd: 2, per: 'message' },
    }),
    defineAgent({
      name: 'researcher',
      description: "Finds what a service's runbook advises.",
      instructions: 'Answer from the runbooks.',
      tools: { read_runbook: readRunbook },
      maxSteps: 5,
    }),
  ],
});
