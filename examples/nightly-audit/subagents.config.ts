import { readFile } from 'node:fs/promises';
import { anthropic } from '@ai-sdk/anthropic';
import { defineAgent, defineConfig, defineTool } from 'durable-subagents';
import { z } from 'zod';

/** The packages of the project in the current folder, by path. */
export const { packages } = JSON.parse(await readFile('package-lock.json', 'utf8')) as {
  packages: Record<string, object>;
};

export const finding = z.object({
  path: z.string(),
  risk: z.enum(['low', 'medium', 'high']),
  reason: z.string(),
});

const lookUp = defineTool({
  description: "Get a package's lockfile entry: its version, licence, install script and dependencies.",
  inputSchema: z.object({ path: z.string() }),
  effect: 'read',
  execute: ({ path }) => packages[path] ?? 'There is no such package.',
});

export default defineConfig({
  model: anthropic('claude-sonnet-4-5'),
  agents: [
    defineAgent({
      name: 'auditor',
      instructions: 'Rate the risk of one npm package. Weigh deprecation, install scripts and the licence.',
      tools: { look_up: lookUp },
      output: finding,
      // One runaway task cannot use up the night's pool.
      budget: { usd: 1 },
    }),
  ],
});
