import type { ThreadEvent } from '../../core/events.ts';
import type { ThreadStatus } from '../../core/status.ts';
import { describeEvent, pathBelow } from './describe.ts';
import { note } from './output.ts';

/** Where a thread's work is shown while it goes on. */
export interface Progress {
  drawsTree: boolean;
  event(event: ThreadEvent): void;
  status(status: ThreadStatus): void;
  /** Clears the screen of anything live while `action` uses the terminal. */
  suspend<T>(action: () => Promise<T>): Promise<T>;
  end(): void;
}

export function eachEvent(event: Progress['event']): Progress {
  return { drawsTree: false, event, status() {}, suspend: (action) => action(), end() {} };
}

/** A live tree on a terminal. Elsewhere, a plain line for each event from the time `since`. */
export async function createProgress(threadId: string, { since = 0, write = note } = {}): Promise<Progress> {
  const onScreen = process.stderr.isTTY && (write === note || process.stdout.isTTY);
  if (onScreen && process.stderr.columns > 0 && process.env.TERM !== 'dumb') {
    return (await import('./live-tree.ts')).liveTree(threadId);
  }
  return eachEvent((event) => {
    const line = event.at < since ? undefined : describeEvent(threadId, event);
    if (line) write(`[${pathBelow(threadId, event.agentId)}] ${line}`);
  });
}
