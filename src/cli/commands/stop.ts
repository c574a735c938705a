import { badInput, type Invocation } from '../arguments.ts';
import { attach } from '../attach.ts';
import { printStatus } from '../terminal/status.ts';

export async function stop({ flags }: Invocation): Promise<number> {
  const keepChildren = flags['keep-children'];
  if (keepChildren && flags.child) throw badInput('--keep-children and --child cannot be used together.');
  const { thread, failure } = await attach(flags, { needs: 'answers' });
  await (flags.child ? thread.child(flags.child).cancel() : thread.stop({ keepChildren }));
  if (!flags.child && !keepChildren) await Promise.race([thread.settled(), failure]);
  printStatus(await thread.status(), flags);
  return 0;
}
