import { userInfo } from 'node:os';
import { messageOf } from '../core/errors.ts';
import type { Result } from '../core/result.ts';
import type { Approval } from '../core/status.ts';
import { follow, type FollowOptions } from './follow.ts';
import type { Hosted } from './host.ts';
import { onInterrupt } from './interrupts.ts';
import { askNow, hasTerminal } from './terminal/keyboard.ts';
import { note, toJson } from './terminal/output.ts';
import { createProgress, type Progress } from './terminal/progress.ts';
import type { Thread } from './threads.ts';

const NO_TERMINAL = 'The command runs with no terminal, so nobody can approve this call.';

export function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return 'subagents';
  }
}

/** Sends a message, if there is one, and sees the thread to its end: asks for approvals, and stops it on Ctrl-C. */
export async function supervise(hosted: Hosted, message: string | undefined): Promise<Result> {
  const { id, thread } = hosted;
  const progress = await createProgress(id);
  const sending: Promise<FollowOptions['turn']> =
    message === undefined ? Promise.resolve(undefined) : thread.send(message);
  const stopListening = onInterrupt(() => {
    note('Stopping. Press Ctrl-C again to leave at once.');
    sending
      .then(() => thread.stop())
      .catch((error: unknown) => note(`Could not stop it: ${messageOf(error)}`));
  });
  try {
    const onApproval = (approval: Approval, gone: AbortSignal) => decide(thread, approval, gone, progress);
    return (await follow({ ...hosted, turn: await sending, progress, onApproval }))!;
  } finally {
    stopListening();
  }
}

async function decide(
  thread: Thread,
  approval: Approval,
  gone: AbortSignal,
  progress: Progress,
): Promise<unknown> {
  if (!hasTerminal()) {
    note(`Denied ${approval.tool} for ${approval.agentId}. ${NO_TERMINAL}`);
    return thread.deny(approval.id, { by: 'subagents', reason: NO_TERMINAL });
  }
  const answer = await progress.suspend(() => {
    // The input is shown whole: a cut one could hide what is being approved.
    note(`\n${approval.agentId} asks to run ${approval.tool}:\n${toJson(approval.input, 2)}`);
    return askNow('Allow it? y, n, or a reason to refuse: ', gone);
  });
  if (gone.aborted) return;
  const by = userName();
  if (/^y(es)?$/i.test(answer?.trim() ?? '')) return thread.approve(approval.id, { by });
  return thread.deny(approval.id, {
    by,
    reason: /^(no?)?$/i.test(answer?.trim() ?? '') ? undefined : answer,
  });
}
