import cliTruncate from 'cli-truncate';
import { createLogUpdate } from 'log-update';
import type { ThreadEvent } from '../../core/events.ts';
import type { ThreadStatus } from '../../core/status.ts';
import { describeEvent } from './describe.ts';
import { note, routeNotes } from './output.ts';
import type { Progress } from './progress.ts';
import { drawTree } from './tree.ts';

const FRAME = 100;
const TEXT_TAIL = 50;

/** Redraws the tree in place on standard error, and leaves its last state there. */
export function liveTree(threadId: string): Progress {
  const screen = process.stderr;
  // With the cursor hidden, log-update would install signal handlers of its own.
  const update = createLogUpdate(screen, { showCursor: true });
  const doing = new Map<string, string>();
  const streamed = new Map<string, string>();
  let status: ThreadStatus | undefined;
  let suspended = false;
  let interimReply: string | undefined;

  function frame(maxLines?: number): string {
    const lines = status ? drawTree(status, { color: screen.hasColors(), doing, maxLines }) : [];
    return lines.map((line) => cliTruncate(line, screen.columns - 1)).join('\n');
  }

  function track(event: ThreadEvent): void {
    const { agentId } = event;
    if (event.type === 'text') {
      streamed.set(agentId, ((streamed.get(agentId) ?? '') + event.delta).slice(-TEXT_TAIL));
      doing.set(agentId, streamed.get(agentId)!);
      return;
    }
    if (event.type === 'model_started' || event.type === 'text_reset') streamed.delete(agentId);
    const line = describeEvent(threadId, event);
    if (line) doing.set(agentId, line);
    if (agentId !== threadId) return;
    // A reply that another run follows would otherwise never be seen.
    if (event.type === 'run_started' && interimReply && !suspended) note(`${interimReply}\n`);
    if (event.type === 'run_started' || event.type === 'message') interimReply = undefined;
    if (event.type === 'run_finished') interimReply = event.result.report;
  }

  const timer = setInterval(() => status && !suspended && update(frame(Math.max(4, screen.rows - 2))), FRAME);
  routeNotes((text) => {
    update.clear();
    screen.write(`${text}\n`);
  });
  return {
    drawsTree: true,
    event: track,
    status: (newest) => void (status = newest),
    async suspend(action) {
      suspended = true;
      update.clear();
      try {
        return await action();
      } finally {
        suspended = false;
      }
    },
    end() {
      clearInterval(timer);
      routeNotes();
      update.clear();
      if (status) screen.write(`${frame()}\n`);
    },
  };
}
