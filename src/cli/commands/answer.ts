import { SubagentsError } from '../../core/errors.ts';
import type { Invocation } from '../arguments.ts';
import { attach } from '../attach.ts';
import { awaitOutcome } from '../outcome.ts';
import { userName } from '../supervise.ts';
import { note, printJson } from '../terminal/output.ts';

/** `approve` and `deny`. */
export async function answer({ command, flags, text }: Invocation): Promise<number> {
  const id = text!;
  const approved = command === 'approve';
  const by = flags.by ?? userName();
  const attachment = await attach(flags, { needs: 'work' });
  const { thread } = attachment;
  const first = await (approved ? thread.approve(id, { by }) : thread.deny(id, { by, reason: flags.reason }));
  if (!first)
    throw new SubagentsError('rejected', `${id} has already been answered, and the first answer stands.`);
  note(`${approved ? 'Approved' : 'Denied'} ${id}.`);
  // With no other worker, leaving now would cut the tool off.
  if (attachment.ownWorker) return awaitOutcome(attachment, flags, { answered: id });
  if (flags.json) printJson({ id, approved, by });
  return 0;
}
