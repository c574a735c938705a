import { setTimeout as sleep } from 'node:timers/promises';
import { SubagentsError } from '../core/errors.ts';
import type { ThreadStatus } from '../core/status.ts';
import { atExit } from './cleanup.ts';
import type { Flags } from './flags.ts';
import { hasWorker } from './pollers.ts';
import { hasNoData, openSession, startsServer, type Session } from './session.ts';
import { note } from './terminal/output.ts';
import { suggest } from './terminal/suggest.ts';
import type { Target, Thread } from './threads.ts';

/** A client command's hold on a thread. */
export interface Attachment {
  session: Session;
  target: Target;
  thread: Thread;
  /** The agent of a new thread, where this process has the config to say. */
  agent?: string;
  /** Whether no other process works on the queue. A worker that this one starts ends with it. */
  ownWorker: boolean;
  /** Rejects if the thread is left with no worker. It never resolves. */
  failure: Promise<never>;
}

export interface Needs {
  /** `storage` of a signal, `answers` to queries, or `work` done, which calls models. */
  needs: 'storage' | 'answers' | 'work';
  mayCreate?: boolean;
}

const CHECK_INTERVAL = 500;
const WORKER_WAIT = 5_000;

/** Connects, finds the thread, and on the embedded server starts a worker whenever no other runs. */
export async function attach(flags: Flags, { needs, mayCreate = false }: Needs): Promise<Attachment> {
  const id = flags.thread!;
  const empty = hasNoData(flags);
  if (empty && !mayCreate) throw (await import('./threads.ts')).unknownThread(id);
  // No worker can be running there, so a config that will not do is refused before a server starts.
  const callsModels = needs === 'work';
  const checked = empty
    ? await (await import('./local-worker.ts')).checkSetup(flags, { callsModels })
    : undefined;

  const [session, { locate, threadAt, unknownThread }] = await Promise.all([
    openSession(flags),
    import('./threads.ts'),
    // It will be needed, and loads while the server starts.
    needs !== 'storage' && startsServer(flags) && import('./local-worker.ts'),
  ]);
  const target = await locate(session, id, flags, mayCreate);
  if (!target.exists && !mayCreate) throw unknownThread(id);
  const { promise: failure, reject } = Promise.withResolvers<never>();
  failure.catch(() => {});
  const attachment: Attachment = {
    session,
    target,
    thread: threadAt(session, target),
    ownWorker: false,
    failure,
  };

  const startOwn = async () => {
    const { checkSetup, startReader, startWorker } = await import('./local-worker.ts');
    (await import('./runtime.ts')).installRuntime();
    attachment.ownWorker = true;
    if (needs === 'answers') return startReader(session, target.taskQueue, flags);
    const setup = checked ?? (await checkSetup(flags, { serving: target.open }));
    attachment.agent = setup.agent;
    return startWorker(session, target.taskQueue, setup);
  };
  if (!session.embedded) {
    await waitForWorker(session, target.taskQueue);
  } else if (needs === 'storage') {
    attachment.ownWorker = !(await hasWorker(session, target.taskQueue));
    if (attachment.ownWorker && !target.open) {
      const { checkSetup, recordSource } = await import('./local-worker.ts');
      const setup = checked ?? (await checkSetup(flags, { callsModels }));
      attachment.agent = setup.agent;
      await recordSource(session, target.taskQueue, setup);
    }
  } else if (await hasWorker(session, target.taskQueue)) {
    const exiting = new AbortController();
    atExit(() => exiting.abort());
    const takeOver = async () => {
      do await sleep(CHECK_INTERVAL, undefined, { signal: exiting.signal });
      while (await hasWorker(session, target.taskQueue));
      exiting.signal.throwIfAborted();
      await (
        await startOwn()
      ).ended;
    };
    takeOver().catch(reject);
  } else {
    (await startOwn()).ended.catch(reject);
  }
  return attachment;
}

export function noteIfPaused(
  { ownWorker, target }: Attachment,
  { state, children }: ThreadStatus,
  flags: Flags,
): void {
  const busy = [state, ...children.map((child) => child.state)].some(
    (each) => each === 'running' || each === 'waiting',
  );
  if (ownWorker && busy)
    note(
      `No worker runs, so its work is paused. To resume it: ${suggest(['run', '--thread', target.id], flags)}`,
    );
}

/** A worker that was started a moment ago gets time to appear. */
async function waitForWorker(session: Session, taskQueue: string): Promise<void> {
  const deadline = Date.now() + WORKER_WAIT;
  while (!(await hasWorker(session, taskQueue))) {
    if (Date.now() > deadline) {
      throw new SubagentsError(
        'unreachable',
        `No worker serves the task queue "${taskQueue}" at ${session.connectionOptions.address}. Start one with subagents worker.`,
      );
    }
    await sleep(CHECK_INTERVAL);
  }
}
