import type { Invocation } from '../arguments.ts';
import { attach, noteIfPaused } from '../attach.ts';
import { printStatus } from '../terminal/status.ts';

export async function status({ flags }: Invocation): Promise<number> {
  const attachment = await attach(flags, { needs: 'answers' });
  const current = await Promise.race([attachment.thread.status(), attachment.failure]);
  printStatus(current, flags);
  noteIfPaused(attachment, current, flags);
  return 0;
}
