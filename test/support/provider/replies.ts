import type { ReplyOptions } from './types.ts';

/** A reply that calls one tool. */
export const call = (name: string, input: unknown = {}): ReplyOptions => ({ toolCalls: [{ name, input }] });

/** A reply that spawns one child. `options` holds the tool's other arguments, such as `mode`. */
export const spawn = (agent: string, task: string, options: object = {}): ReplyOptions =>
  call('spawn_subagent', { subagent_type: agent, task, ...options });

export const background = (agent: string, task: string, options: object = {}): ReplyOptions =>
  spawn(agent, task, { mode: 'background', ...options });

/** One reply that makes the calls of several. */
export const together = (...replies: (ReplyOptions | ReplyOptions[])[]): ReplyOptions => ({
  toolCalls: replies.flat().flatMap((reply) => reply.toolCalls ?? []),
});
