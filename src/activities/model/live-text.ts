import type { LiveText } from '../../core/activity-types.ts';
import { onBoundary } from '../../core/text.ts';
import { startHeartbeats } from '../heartbeats.ts';

/** A timed-out attempt writes its last heartbeat to history, so it holds only the newest text. */
const WINDOW = 8_000;
const WATCHED_INTERVAL = 100;

export interface TextHeartbeats {
  update(text: string): void;
  stop(): void;
}

/** Heartbeats that carry a reply's text: promptly while it is watched, and otherwise only with those that are due anyway. */
export function startTextHeartbeats(call: number, isWatched: () => boolean): TextHeartbeats {
  let text = '';
  let sent = 0;
  let timer: NodeJS.Timeout | undefined;
  const heartbeats = startHeartbeats((): LiveText => {
    const offset = onBoundary(text, Math.max(0, text.length - WINDOW));
    sent = text.length;
    // Half of a character waits for its other half.
    return { call, offset, text: text.slice(offset).replace(/[\ud800-\udbff]$/, '') };
  });
  return {
    update(newest) {
      text = newest;
      timer ??= setInterval(() => {
        if (sent < text.length && isWatched()) heartbeats.beat();
      }, WATCHED_INTERVAL);
    },
    stop() {
      clearInterval(timer);
      heartbeats.stop();
    },
  };
}
