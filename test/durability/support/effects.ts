import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineTool } from 'durable-subagents';
import { z } from 'zod';
import { read, team } from '../../support/team.ts';

export interface Effect {
  tool: string;
  label: string;
  agentId: string;
  idempotencyKey: string;
}

/** Every start of a tool, in any process. */
export function effectsIn(file: string): Effect[] {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

/** A team with a tool of each effect. Each leaves a line in `file` as it starts, which no kill takes back. */
export function teamWithEffects(file: string, { hang = false } = {}) {
  const toolWith = (tool: string, effect: 'read' | 'idempotent' | 'write') =>
    defineTool({
      description: 'Acts on a label.',
      inputSchema: z.object({ label: z.string(), ms: z.number().default(0) }),
      effect,
      async execute({ label, ms }, { agentId, idempotencyKey, abortSignal }) {
        appendFileSync(file, `${JSON.stringify({ tool, label, agentId, idempotencyKey })}\n`);
        await sleep(hang ? 600_000 : ms, undefined, { signal: abortSignal });
        return `done: ${label}`;
      },
    });
  const tools = {
    read,
    look: toolWith('look', 'read'),
    upsert: toolWith('upsert', 'idempotent'),
    pay: toolWith('pay', 'write'),
  };
  return team({ lead: { tools }, worker: { tools } });
}
