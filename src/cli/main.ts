#!/usr/bin/env node
import module from 'node:module';
import { messageOf } from '../core/errors.ts';
import { badInput, parseArguments, type Command, type Invocation } from './arguments.ts';
import { cleanUp } from './cleanup.ts';
import { help, version } from './help.ts';
import { note, print } from './terminal/output.ts';

type Handler = (invocation: Invocation) => Promise<number>;

// Each is loaded when asked for, so that a quick command does not pay for a worker.
const handlers: Record<Command, () => Promise<Handler>> = {
  run: async () => (await import('./commands/run.ts')).run,
  chat: async () => (await import('./commands/chat.ts')).chat,
  worker: async () => (await import('./commands/worker.ts')).worker,
  send: async () => (await import('./commands/send.ts')).send,
  status: async () => (await import('./commands/status.ts')).status,
  watch: async () => (await import('./commands/watch.ts')).watch,
  list: async () => (await import('./commands/list.ts')).list,
  approve: async () => (await import('./commands/answer.ts')).answer,
  deny: async () => (await import('./commands/answer.ts')).answer,
  stop: async () => (await import('./commands/stop.ts')).stop,
  demo: async () => (await import('./commands/demo.ts')).demo,
};

async function main(): Promise<number> {
  const parsed = parseArguments(process.argv.slice(2));
  if ('show' in parsed) {
    print(parsed.show === 'version' ? version() : help(parsed.command));
    return 0;
  }
  if (parsed.flags.thread !== undefined) {
    const problem = (await import('../core/input-checks.ts')).threadIdProblem(parsed.flags.thread);
    if (problem) throw badInput(problem);
  }
  // The libraries' deprecations are nothing that a user of the command can act on.
  if (!process.env.SUBAGENTS_DEBUG) process.noDeprecation ||= true;
  module.enableCompileCache?.();
  return (await handlers[parsed.command]())(parsed);
}

function explain(error: unknown): number {
  if (process.env.SUBAGENTS_DEBUG) console.error(error);
  note(`subagents: ${messageOf(error)}`);
  return 1;
}

// A reader that has gone, such as `head`, must not cut the clean-up short.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const code = await main().catch(explain);
await cleanUp().catch(explain);
await Promise.all(
  [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))),
);
// A config may hold connections of its own open.
process.exit(code);
