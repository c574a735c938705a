import { once } from 'node:events';
import { PassThrough } from 'node:stream';
import { setTimeout as pause } from 'node:timers/promises';
import { SubagentsError } from '../core/errors.ts';
import type { AgentEvent, TextEvent, ThreadEvent } from '../core/events.ts';
import { isBelow } from '../core/ids.ts';
import type { StoredEvent } from '../core/views.ts';
import { decodeCursor, encodeCursor, type Place } from './cursor.ts';
import { Doorbell } from './doorbell.ts';
import { readLiveText } from './live-text.ts';
import { readEvents } from './read-events.ts';
import { hasCode, type Remote } from './remote.ts';

const TEXT_POLL = 80;
/** A worker forgets after a minute that an agent is watched. */
const RENEW_WATCH = 30_000;

interface Follower {
  remote: Remote;
  place: Place;
  /** Ends its waiting: for good if `dropped`, and otherwise for one last read up to `lastEvent`. */
  abort: AbortController;
  dropped?: boolean;
  lastEvent?: number;
  finished: Promise<void>;
}

/** Follows every open agent of a tree, and merges their events so that a child's lie between its start and its result. */
class TreeWatcher {
  readonly output = new PassThrough({ objectMode: true, highWaterMark: 256 }).setMaxListeners(0);
  private readonly followers = new Map<string, Follower>();
  private readonly thread: Remote;
  private readonly signal: AbortSignal;
  /** Set until the message that the stream starts at has been seen. */
  private fromMessage = false;

  constructor(thread: Remote, signal: AbortSignal) {
    this.thread = thread;
    this.signal = signal;
  }

  async start(after: string | undefined): Promise<void> {
    const { thread, signal } = this;
    const cursor = after === undefined ? { places: [] } : decodeCursor(after);
    if ('message' in cursor) {
      const { turn } = await thread.query('turn', cursor.message, { signal, patient: true });
      if (!turn)
        throw new SubagentsError(
          'invalid_input',
          `The cursor's message is not one of the thread "${thread.id}".`,
        );
      this.fromMessage = true;
      this.follow(thread.id, { event: turn.event });
    } else {
      // A cursor may come from a browser, so it can only ever name agents of this thread.
      const ours = cursor.places.filter(([suffix]) => /^(~[\w-]+(\/[\w.-]+)+)?$/.test(suffix));
      for (const [suffix, place] of ours) this.follow(thread.id + suffix, place);
    }
    await this.follow(thread.id, { event: 0 }).finished;
    this.output.end();
  }

  private follow(id: string, place: Place): Follower {
    const known = this.followers.get(id);
    if (known) return known;
    const follower: Follower = {
      remote: this.thread.other(id),
      place,
      abort: new AbortController(),
      finished: Promise.resolve(),
    };
    this.followers.set(id, follower);
    follower.finished = this.run(follower).catch(
      (error: unknown) => void this.output.destroy(error as Error),
    );
    return follower;
  }

  private async give(
    { remote, place, dropped }: Follower,
    event: AgentEvent | TextEvent,
    at: number,
  ): Promise<void> {
    if (dropped || at < (place.since ?? 0)) return;
    const places = [...this.followers].map(([id, each]): [string, Place] => [
      id.slice(this.thread.id.length),
      each.place,
    ]);
    const given: ThreadEvent = { ...event, agentId: remote.id, at, cursor: encodeCursor({ places }) };
    if (!this.output.write(given)) await once(this.output, 'drain', { signal: this.signal });
  }

  private async run(follower: Follower): Promise<void> {
    const { remote, place } = follower;
    const isThread = remote.id === this.thread.id;
    const bell = new Doorbell(remote);
    const signal = AbortSignal.any([this.signal, follower.abort.signal]);
    const options = { signal: this.signal, patient: true };
    const over = (): boolean =>
      !!place.done || !!follower.dropped || place.event >= (follower.lastEvent ?? Infinity);

    for (let closed = false, misses = 0; !over();) {
      const lastRead = follower.lastEvent !== undefined;
      const answers = await readEvents(remote, place.event, options).catch((error: unknown) => {
        if (!isThread && (hasCode(error, 'unknown_thread') || hasCode(error, 'thread_ended'))) return [];
        throw error;
      });
      for (const { path, first, events } of answers) {
        if (isThread) this.checkTag(place, path);
        for (const [index, stored] of events.entries())
          if (!over()) await this.take(follower, stored, first + index);
      }
      const newest = answers.at(-1);
      if (over() || lastRead || (isThread && (closed || newest?.closed))) return;
      try {
        // A child that has not started yet, or is dead and not yet settled, has no history to wait on.
        if (!newest || newest.closed || closed)
          await pause(Math.min(1_000, 10 * 2 ** misses++), undefined, { signal });
        closed =
          !!newest &&
          !newest.closed &&
          (await this.streamUntil(follower, bell.wait(newest, signal), signal)) === 'closed';
      } catch (error) {
        if (this.signal.aborted || !signal.aborted) throw error;
      }
    }
  }

  /** An id can be used again, and the new thread numbers its events from the start. */
  private checkTag(place: Place, path: string): void {
    const tag = path.slice(this.thread.id.length);
    if ((place.tag ??= tag) === tag) return;
    throw new SubagentsError(
      'thread_ended',
      `The cursor is of a thread that is not the present "${this.thread.id}". Read its events without one.`,
    );
  }

  /** Gives the text of the call in flight until the bell rings. */
  private async streamUntil(
    follower: Follower,
    ring: Promise<'rang' | 'closed'>,
    signal: AbortSignal,
  ): Promise<'rang' | 'closed'> {
    const { remote, place } = follower;
    let renewAt = Date.now() + RENEW_WATCH;
    while (place.call !== undefined) {
      const rung = await Promise.race([ring, pause(TEXT_POLL)]);
      if (rung) return rung;
      const live = await readLiveText(remote, signal);
      const offset = place.offset ?? 0;
      if (live?.call === place.call && live.offset <= offset)
        await this.giveText(follower, live.text.slice(offset - live.offset), Date.now());
      if (Date.now() < renewAt) continue;
      await remote.query('events', Number.MAX_SAFE_INTEGER, { signal, patient: true });
      renewAt = Date.now() + RENEW_WATCH;
    }
    return ring;
  }

  private async giveText(follower: Follower, delta: string, at: number): Promise<void> {
    const { place } = follower;
    if (delta === '' || place.call === undefined) return;
    place.offset = (place.offset ?? 0) + delta.length;
    await this.give(follower, { type: 'text', call: place.call, delta }, at);
  }

  /** Gives what must come before an event, moves the cursor past it, and gives it. */
  private async take(
    follower: Follower,
    { at, event, childEvents = 0 }: StoredEvent,
    number: number,
  ): Promise<void> {
    const { place, remote } = follower;
    if (event.type === 'model_finished')
      await this.giveText(follower, event.text.slice(place.offset ?? 0), at);
    if (event.type === 'model_failed' && place.offset) {
      place.offset = 0;
      await this.give(follower, { type: 'text_reset', call: event.call }, at);
    }
    if (event.type === 'child_settled') await this.finish(event.childId, childEvents);

    place.event = number + 1;
    if (event.type === 'model_started' && event.purpose !== 'compaction')
      Object.assign(place, { call: event.call, offset: 0 });
    if (event.type === 'model_finished' || event.type === 'model_failed')
      Object.assign(place, { call: undefined, offset: undefined });
    if (event.type === 'run_finished' && remote.id !== this.thread.id && at >= (place.since ?? 0))
      place.done = true;
    if (event.type === 'child_started')
      this.follow(event.childId, { event: childEvents, since: place.since });
    if (event.type === 'message' && this.fromMessage)
      for (const id of event.liveChildren) this.follow(id, { event: 0, since: at });
    this.fromMessage = false;
    await this.give(follower, event, at);
  }

  /** Lets a child's last events through, and then forgets it and any descendants that it left behind. */
  private async finish(childId: string, lastEvent: number): Promise<void> {
    const child = this.followers.get(childId);
    if (!child) return;
    child.lastEvent = lastEvent;
    child.abort.abort();
    await child.finished;
    for (const [id, follower] of this.followers) {
      if (id !== childId && !isBelow(childId, id)) continue;
      follower.dropped = true;
      follower.abort.abort();
      this.followers.delete(id);
    }
  }
}

/** Ends when the thread closes, or quietly when the signal aborts. */
export async function* watchTree(
  thread: Remote,
  after?: string,
  signal?: AbortSignal,
): AsyncGenerator<ThreadEvent> {
  const done = new AbortController();
  const watcher = new TreeWatcher(thread, signal ? AbortSignal.any([signal, done.signal]) : done.signal);
  watcher.start(after).catch((error: unknown) => watcher.output.destroy(error as Error));
  try {
    yield* watcher.output as AsyncIterable<ThreadEvent>;
  } catch (error) {
    if (!signal?.aborted) throw error;
  } finally {
    done.abort();
  }
}
