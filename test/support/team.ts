import { defineTool, type AgentDefinition } from 'durable-subagents';
import { z } from 'zod';
import { prose, type Script } from './prose.ts';

/** Returns as many tokens of text as it is asked for, and records `path` as read. */
export const read = defineTool({
  description: 'Read a document.',
  inputSchema: z.object({
    tokens: z.number().default(10),
    path: z.string().optional(),
    script: z.string().optional(),
  }),
  effect: 'read',
  execute({ tokens, path, script }, { record }) {
    if (path) record({ read: [path] });
    return prose(tokens, { script: script as Script | undefined });
  },
});

type Overrides = Partial<AgentDefinition>;

/** A `lead` and a `worker`. Both have the tool `read`, and both may spawn workers. */
export function team({ lead, worker }: { lead?: Overrides; worker?: Overrides } = {}): AgentDefinition[] {
  const shared = { tools: { read }, subagents: ['worker'] };
  return [
    { name: 'lead', instructions: 'You lead.', ...shared, ...lead },
    { name: 'worker', description: 'Does one task.', instructions: 'You work.', ...shared, ...worker },
  ];
}
