import { setTimeout as sleep } from 'node:timers/promises';
import type { ThreadEvent } from '../core/events.ts';
import type { Result } from '../core/result.ts';
import type { Approval } from '../core/status.ts';
import type { Progress } from './terminal/progress.ts';
import type { Thread } from './threads.ts';

export interface FollowOptions {
  id: string;
  thread: Thread;
  progress: Progress;
  /** The message to wait for. Without one, the thread is followed from its start. */
  turn?: Awaited<ReturnType<Thread['send']>>;
  /** Ends the wait early, with no result. */
  signal?: AbortSignal;
  /** Goes on after the thread has settled. */
  endless?: boolean;
  /** Called once for each approval that waits, one at a time. `gone` aborts when it waits no more. */
  onApproval?: (approval: Approval, gone: AbortSignal) => unknown;
  failure: Promise<never>;
}

const TICK = 200;
const IDLE_REFRESH = 2_000;
const QUIET = 30;
const MAX_DRAIN = 2_000;

/** Shows a thread's work until it settles, and gives its result. */
export async function follow(options: FollowOptions): Promise<Result | undefined> {
  const { id, thread, progress, turn, onApproval } = options;
  const done = new AbortController();
  const signal = AbortSignal.any([done.signal, ...(options.signal ? [options.signal] : [])]);
  let stale = true;
  let events = 0;
  let lastOwnEvent: ThreadEvent['type'] | undefined;

  async function showEvents(): Promise<void> {
    for await (const event of thread.events({ after: turn?.cursor, signal })) {
      events++;
      if (event.agentId === id) lastOwnEvent = event.type;
      stale ||= event.type.startsWith('approval_') || (progress.drawsTree && event.type !== 'text');
      progress.event(event);
    }
  }

  const asked = new Map<string, AbortController>();
  const { promise: askingFailed, reject } = Promise.withResolvers<never>();
  let asking: Promise<unknown> = Promise.resolve();

  function ask(approvals: Approval[]): void {
    for (const [known, gone] of asked) if (!approvals.some((approval) => approval.id === known)) gone.abort();
    for (const approval of approvals.filter((each) => !asked.has(each.id))) {
      const gone = new AbortController();
      asked.set(approval.id, gone);
      const over = AbortSignal.any([gone.signal, signal]);
      asking = asking.then(() => over.aborted || onApproval?.(approval, over)).catch(reject);
    }
  }

  async function showStatus(): Promise<never> {
    for (let refreshed = 0; ; await sleep(TICK, undefined, { signal })) {
      if (!stale && Date.now() - refreshed < IDLE_REFRESH) continue;
      [stale, refreshed] = [false, Date.now()];
      const status = await thread.status();
      signal.throwIfAborted();
      progress.status(status);
      ask(status.approvals);
    }
  }

  async function settle(): Promise<Result> {
    await turn?.reply({ signal });
    const result = await thread.settled({ signal });
    // The result can overtake the last events.
    for (let seen = -1, waited = 0; waited < MAX_DRAIN; waited += QUIET) {
      if (seen === events && (lastOwnEvent === 'settled' || lastOwnEvent === 'closed')) break;
      waited = seen === events ? waited : 0;
      seen = events;
      await sleep(QUIET);
    }
    if (progress.drawsTree) progress.status(await thread.status());
    return result;
  }

  try {
    const shown = showEvents();
    const end = options.endless
      ? shown.then(() => undefined)
      : Promise.race([settle(), shown.then(() => options.failure)]);
    return await Promise.race([end, showStatus(), askingFailed, options.failure]);
  } catch (error) {
    if (options.signal?.aborted) return undefined;
    throw error;
  } finally {
    done.abort();
    progress.end();
  }
}
