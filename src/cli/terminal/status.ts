import type { ThreadStatus } from '../../core/status.ts';
import type { Flags } from '../flags.ts';
import { describeApproval, describeResult } from './describe.ts';
import { print, printJson } from './output.ts';
import { oneLine } from './text.ts';
import { drawTree } from './tree.ts';

export function printStatus(status: ThreadStatus, flags: Flags): void {
  if (flags.json) return printJson(status);
  const { id, approvals, parked, rejected, result } = status;
  print(`Thread ${id}`);
  // The tree has made its own text inert, and its colours must reach the terminal.
  process.stdout.write(
    `${drawTree(status, { color: process.stdout.isTTY && process.stdout.hasColors() }).join('\n')}\n`,
  );
  for (const approval of approvals) print(`\n${describeApproval(id, approval, flags)}`);
  for (const kept of parked) print(`Unread until the next message: the result of ${kept.id}`);
  for (const reason of rejected) print(`Refused: ${oneLine(reason, 400)}`);
  if (result) print(`\nNewest reply, ${describeResult(result)}\n${result.report}`);
}
