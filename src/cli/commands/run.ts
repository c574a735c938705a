import { checkMessage } from '../../client/index.ts';
import { badInput, type Invocation } from '../arguments.ts';
import { host } from '../host.ts';
import { checkSetup } from '../local-worker.ts';
import { printResult } from '../outcome.ts';
import { supervise } from '../supervise.ts';
import { readMessage } from '../threads.ts';

export async function run({ flags, text }: Invocation): Promise<number> {
  if (text === undefined && flags.thread === undefined) {
    throw badInput(
      'Missing TASK. Usage: subagents run "TASK", or subagents run --thread ID to finish interrupted work.',
    );
  }
  const task = text === undefined ? undefined : await readMessage(text);
  const setup = await checkSetup(flags);
  if (task !== undefined) checkMessage(task, setup.maxMessageBytes);
  const hosted = await host(flags, setup, { mustExist: task === undefined });
  return printResult(await supervise(hosted, task), flags);
}
