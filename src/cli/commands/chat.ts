import { checkMessage } from '../../client/index.ts';
import { SubagentsError } from '../../core/errors.ts';
import { badInput, budgetOf, type Invocation } from '../arguments.ts';
import type { Flags } from '../flags.ts';
import { host, type Hosted } from '../host.ts';
import { onInterrupt } from '../interrupts.ts';
import { checkSetup } from '../local-worker.ts';
import { printResult } from '../outcome.ts';
import { supervise } from '../supervise.ts';
import { ask } from '../terminal/keyboard.ts';
import { note } from '../terminal/output.ts';
import { printStatus } from '../terminal/status.ts';

const HINT =
  'Ctrl-C stops the work, /status shows the tree, /budget N adds to the budget, and /exit or Ctrl-D leaves.';

export async function chat({ flags }: Invocation): Promise<number> {
  const setup = await checkSetup(flags);
  const hosted = await host(flags, setup);
  note(HINT);
  const terminated = new AbortController();
  for (const signal of ['SIGTERM', 'SIGHUP']) process.once(signal, () => terminated.abort());
  while (!terminated.signal.aborted) {
    const line = (await nextLine())?.trim();
    if (line === undefined || line === '/exit') break;
    if (line === '') continue;
    try {
      checkMessage(line, setup.maxMessageBytes);
      await obey(line, hosted, flags);
    } catch (error) {
      if (!(error instanceof SubagentsError) || error.code === 'unreachable') throw error;
      note(error.message);
    }
    note('');
  }
  return 0;
}

async function nextLine(): Promise<string | undefined> {
  const leave = new AbortController();
  const stopListening = onInterrupt(() => leave.abort());
  return ask('> ', leave.signal).finally(stopListening);
}

async function obey(line: string, hosted: Hosted, flags: Flags): Promise<void> {
  const [word, amount] = line.split(/\s+/);
  if (line === '/status') {
    printStatus(await hosted.thread.status(), flags);
  } else if (word === '/budget') {
    const extra = budgetOf({ budget: amount }, 'budget');
    if (!extra) throw badInput('Say how much to add: /budget 100k');
    await hosted.thread.addBudget(extra);
    note('Added. Send a message to go on.');
  } else if (line === '/help') {
    note(HINT);
  } else if (/^\/[a-z]+$/i.test(line)) {
    // A misremembered command must not cost a model call.
    throw badInput(`There is no command ${line}. ${HINT}`);
  } else {
    printResult(await supervise(hosted, line), flags);
  }
}
