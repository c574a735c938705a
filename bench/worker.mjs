import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { defineTool } from 'durable-subagents';
import { createWorker } from 'durable-subagents/worker';
import { z } from 'zod';
import { modelAt } from '../test/support/provider/models.ts';
import { documentOf, quiet, serve } from './work.mjs';

function agent(name, effect) {
  const fetch = defineTool({
    description: 'Fetch a document.',
    inputSchema: z.object({ bytes: z.number(), seed: z.number() }),
    effect,
    execute: documentOf,
  });
  return { name, instructions: 'You work.', tools: { fetch } };
}

Runtime.install(quiet(DefaultLogger));
await serve(async ({ address, taskQueue, providerUrl }) =>
  createWorker({
    connection: await NativeConnection.connect({ address }),
    taskQueue,
    config: {
      model: modelAt(providerUrl, 'chat'),
      agents: [
        agent('reader', 'read'),
        agent('writer', 'write'),
        { ...agent('compacting', 'read'), contextWindow: 64_000 },
        { name: 'lead', instructions: 'You lead.', subagents: ['reader'] },
      ],
    },
  }),
);
