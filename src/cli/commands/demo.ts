import { resolve } from 'node:path';
import { badInput, type Invocation } from '../arguments.ts';
import { demoModel } from '../demo/model.ts';
import { DEMO_TASK } from '../demo/rules.ts';
import { host } from '../host.ts';
import { checkSetup } from '../local-worker.ts';
import { printResult } from '../outcome.ts';
import { supervise } from '../supervise.ts';
import { describeResult, pathBelow } from '../terminal/describe.ts';
import { note, print } from '../terminal/output.ts';
import { drawTree } from '../terminal/tree.ts';

const LABEL = `Demo: the model is a set of fixed rules, not an LLM, and needs no key.
The tools, the Temporal server and the budget are real. One explorer is given too little, on purpose.
For a real model: npm start -- "TASK" --model anthropic:MODEL, or subagents run with the same arguments.
`;

export async function demo({ flags: given }: Invocation): Promise<number> {
  for (const name of ['model', 'config', 'agent', 'agents-dir', 'mcp-config', 'thread'] as const) {
    if (given[name]) throw badInput(`The demo does not take --${name}. Use subagents run.`);
  }
  // On a queue of its own, the rule-based model can never answer for a real thread.
  const flags = { budget: '400k', 'task-queue': 'subagents-demo', ...given };
  const setup = await checkSetup(flags, {
    given: { model: demoModel, workspace: resolve(flags.workspace ?? '.') },
  });
  note(LABEL);
  const hosted = await host(flags, setup);
  const result = await supervise(hosted, DEMO_TASK);
  if (!flags.json) {
    const status = await hosted.thread.status();
    if (!process.stdout.isTTY || !process.stderr.isTTY) print(`\n${drawTree(status).join('\n')}`);
    for (const { id, result: report } of status.children) {
      if (report) print(`\n${pathBelow(status.id, id)}: ${describeResult(report)}\n${report.report}`);
    }
    print('');
  }
  return printResult(result, flags);
}
