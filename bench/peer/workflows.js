import { temporalProvider } from '@temporalio/ai-sdk/workflow';
import { proxyActivities, proxyLocalActivities } from '@temporalio/workflow';
import { generateText, stepCountIs, tool } from 'ai';
import { z } from 'zod';

export async function agent({ task, local }) {
  const activities = (local ? proxyLocalActivities : proxyActivities)({ startToCloseTimeout: '1 minute' });
  const { text } = await generateText({
    model: temporalProvider.languageModel('loopback-model'),
    system: 'You work.',
    prompt: task,
    tools: {
      fetch: tool({
        description: 'Fetch a document.',
        inputSchema: z.object({ bytes: z.number(), seed: z.number() }),
        execute: (input) => activities.fetchDocument(input),
      }),
    },
    stopWhen: stepCountIs(10_000),
  });
  return text;
}
