import type { Result } from '../core/result.ts';
import type { Approval } from '../core/status.ts';
import type { Attachment } from './attach.ts';
import type { Flags } from './flags.ts';
import { follow, type FollowOptions } from './follow.ts';
import { onInterrupt } from './interrupts.ts';
import { describeApproval, describeResult } from './terminal/describe.ts';
import { note, print, printJson } from './terminal/output.ts';
import { createProgress } from './terminal/progress.ts';

const AWAITS_APPROVAL = 3;

/** Prints a result, and gives the exit code for it. */
export function printResult(result: Result, flags: Flags): number {
  if (flags.json) {
    printJson(result);
  } else {
    note(`${describeResult(result)}\n`);
    print(result.report);
  }
  return result.status === 'completed' ? 0 : result.status === 'partial' ? 2 : 1;
}

/** How a client command waits: it neither answers approvals nor stops the thread, but says how to. */
export async function awaitOutcome(
  { target: { id }, thread, failure }: Attachment,
  flags: Flags,
  { turn, answered }: { turn?: FollowOptions['turn']; answered?: string },
): Promise<number> {
  const leave = new AbortController();
  let waiting: Approval | undefined;
  onInterrupt(() => leave.abort());
  const onApproval = (approval: Approval) => {
    if (approval.id === answered) return;
    waiting = approval;
    leave.abort();
  };
  const progress = await createProgress(id, { since: turn ? 0 : Date.now() });
  const result = await follow({ id, thread, turn, progress, failure, onApproval, signal: leave.signal });
  if (result) return printResult(result, flags);
  if (!waiting) {
    note(`Thread ${id} was not stopped. subagents stop does that.`);
    return 1;
  }
  if (flags.json) printJson({ approval: waiting });
  else print(describeApproval(id, waiting, flags));
  return AWAITS_APPROVAL;
}
