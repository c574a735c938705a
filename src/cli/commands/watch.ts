import type { Invocation } from '../arguments.ts';
import { attach, noteIfPaused } from '../attach.ts';
import { follow } from '../follow.ts';
import { onInterrupt } from '../interrupts.ts';
import { printResult } from '../outcome.ts';
import { describeApproval } from '../terminal/describe.ts';
import { note, print, printJson } from '../terminal/output.ts';
import { createProgress, eachEvent } from '../terminal/progress.ts';

export async function watch({ flags }: Invocation): Promise<number> {
  const attachment = await attach(flags, { needs: 'answers' });
  const { target, thread, failure } = attachment;
  if (attachment.ownWorker) noteIfPaused(attachment, await thread.status(), flags);
  const leave = new AbortController();
  onInterrupt(() => leave.abort());
  const result = await follow({
    id: target.id,
    thread,
    failure,
    progress: flags.json ? eachEvent(printJson) : await createProgress(target.id, { write: print }),
    signal: leave.signal,
    endless: flags.follow,
    onApproval: (approval) => note(describeApproval(target.id, approval, flags)),
  });
  if (result && !flags.json) printResult(result, flags);
  return 0;
}
