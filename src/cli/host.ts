import { randomBytes } from 'node:crypto';
import type { Flags } from './flags.ts';
import { startWorker, type Setup } from './local-worker.ts';
import { hasWorker } from './pollers.ts';
import { installRuntime } from './runtime.ts';
import { openSession } from './session.ts';
import { note } from './terminal/output.ts';
import { locate, threadToWrite, unknownThread, type Thread } from './threads.ts';

export interface Hosted {
  id: string;
  thread: Thread;
  /** Rejects if the worker fails. It never resolves. */
  failure: Promise<never>;
}

/** Opens a thread with a worker in this process, as `run` and `chat` do. */
export async function host(flags: Flags, setup: Setup, { mustExist = false } = {}): Promise<Hosted> {
  installRuntime();
  const session = await openSession(flags);
  const id = flags.thread ?? `${setup.agent}-${randomBytes(4).toString('hex')}`;
  const target = await locate(session, id, flags, true);
  if (mustExist && !target.exists) throw unknownThread(id);
  if (await hasWorker(session, target.taskQueue)) {
    note(
      `Another worker shares the task queue "${target.taskQueue}". If its config differs, use --task-queue.`,
    );
  }
  const { ended } = await startWorker(session, target.taskQueue, setup);
  const failure = ended.then(() => new Promise<never>(() => {}));
  failure.catch(() => {});
  const thread = await threadToWrite(session, target, flags, setup.agent);
  const { uiUrl, namespace } = session.embedded ?? {};
  note(`Thread ${id}`);
  if (uiUrl) note(`Web UI: ${uiUrl}/namespaces/${namespace}/workflows/${encodeURIComponent(id)}`);
  return { id, thread, failure };
}
