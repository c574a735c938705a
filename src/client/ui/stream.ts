import { SubagentsError } from '../../core/errors.ts';
import type { AgentEvent } from '../../core/events.ts';
import { isBelow } from '../../core/ids.ts';
import { decodeCursor, encodeCursor } from '../cursor.ts';
import { watchTree } from '../events.ts';
import { readEvents } from '../read-events.ts';
import { hasCode, type CallOptions, type Remote } from '../remote.ts';
import { Reply, replyId } from './reply.ts';
import type { ThreadUIChunk } from './types.ts';

export interface UIStreamOptions {
  /** The cursor of a turn. Default: that of the newest message, whose reply is replayed from its start. */
  after?: string;
  /** Ends the stream. The thread works on. */
  signal?: AbortSignal;
}

/** The thread's own events so far, from the cursor's message or else from the newest. */
async function eventsSince(remote: Remote, after: string | undefined, options: CallOptions) {
  const read = async (from: number): Promise<AgentEvent[]> =>
    (await readEvents(remote, from, options)).flatMap(({ events }) => events.map(({ event }) => event));
  if (after === undefined) {
    const events = await read(0);
    const newest = events.findLastIndex(({ type }) => type === 'message');
    return newest < 0 ? [] : events.slice(newest);
  }
  const cursor = decodeCursor(after);
  const turn = 'message' in cursor && (await remote.query('turn', cursor.message, options)).turn;
  if (!turn) throw new SubagentsError('invalid_input', 'The cursor is not that of a turn of this thread.');
  if (turn.rejected !== undefined) throw new SubagentsError('rejected', turn.rejected);
  const events = await read(turn.event);
  return events[0]?.type === 'message' && events[0].messageId === turn.id ? events : [];
}

async function* replyChunks(
  remote: Remote,
  after: string | undefined,
  signal: AbortSignal,
): AsyncGenerator<ThreadUIChunk> {
  const options = { signal, patient: true };
  // The status comes first, so that any approval in it that was asked after the message is among the events.
  const { children, approvals } = await remote.query('status', undefined, options);
  const [message, ...later] = await eventsSince(remote, after, options);
  if (message?.type !== 'message') return;

  const { messageId, liveChildren } = message;
  const askedLater = later.flatMap((event) => (event.type === 'approval_requested' ? event.approval.id : []));
  const reply = new Reply(remote.id);
  yield { type: 'start', messageId: replyId(messageId) };
  yield* reply.inherit(
    children.filter(({ id }) => liveChildren.includes(id)),
    approvals.filter(({ id, agentId }) =>
      agentId === remote.id
        ? !askedLater.includes(id)
        : liveChildren.some((child) => child === agentId || isBelow(child, agentId)),
    ),
  );

  // A message to a child can wake a thread that had settled.
  let resumptions = later.filter(({ type }, at) => type === 'settled' && isResumed(later.slice(at))).length;
  for await (const event of watchTree(remote, encodeCursor({ message: messageId }), signal)) {
    if (event.type === 'message' && event.messageId === messageId) continue;
    yield* reply.take(event, event.agentId);
    if (reply.over || (event.type === 'settled' && resumptions-- === 0)) break;
  }
  if (!signal.aborted) yield* reply.end();
}

function isResumed(events: AgentEvent[]): boolean {
  return events.find(({ type }) => type === 'message' || type === 'child_started')?.type === 'child_started';
}

export function streamReply(
  remote: Remote,
  verify: () => Promise<void>,
  { after, signal }: UIStreamOptions,
): ReadableStream<ThreadUIChunk> {
  const cancelled = new AbortController();
  const ended = signal ? AbortSignal.any([signal, cancelled.signal]) : cancelled.signal;
  const chunks = (async function* (): AsyncGenerator<ThreadUIChunk> {
    try {
      await verify();
      yield* replyChunks(remote, after, ended);
    } catch (error) {
      if (ended.aborted || (after === undefined && hasCode(error, 'unknown_thread'))) return;
      if (!(error instanceof SubagentsError)) throw error;
      yield { type: 'error', errorText: error.message };
    }
  })();
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (cancelled.signal.aborted) return;
      if (done) controller.close();
      else controller.enqueue(value);
    },
    // A generator that waits cannot be returned from, so the wait is ended first.
    async cancel() {
      cancelled.abort();
      await chunks.return(undefined);
    },
  });
}
