import type { Client } from '@temporalio/client';
import type { temporal } from '@temporalio/proto';
import { LRUCache } from 'lru-cache';
import { setTimeout as pause } from 'node:timers/promises';
import { MIB } from '../core/limits.ts';
import type { Position } from '../core/views.ts';
import { goesOn } from '../core/workflow-status.ts';
import { isTooLarge, type Remote } from './remote.ts';

type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

const rings = (event: HistoryEvent, seen: number): boolean =>
  Number(event.workflowTaskCompletedEventAttributes?.startedEventId ?? 0) > seen;

/** Where a read of one execution's history can go on from. */
interface Bookmark {
  token?: Uint8Array;
  lastEvent: number;
}

/** A client takes at most 4 MiB in one answer, and Temporal pages history by count. So a larger one is not read. */
const READABLE_BYTES = 3 * MIB;
const LENGTH_POLL = 250;

// History can only be read from its start, so a client remembers how far it has come in each execution.
const bookmarks = new WeakMap<Client, LRUCache<string, Bookmark>>();

function bookmarksOf(client: Client): LRUCache<string, Bookmark> {
  const known = bookmarks.get(client) ?? new LRUCache<string, Bookmark>({ max: 2_000 });
  bookmarks.set(client, known);
  return known;
}

/** Long-polls a workflow's history to learn when a query is worth making again. It adds nothing to that history. */
export class Doorbell {
  private readonly remote: Remote;
  private runId = '';
  private place: Bookmark = { lastEvent: 0 };
  private polledLength = 0;

  constructor(remote: Remote) {
    this.remote = remote;
  }

  /** Resolves when something has happened since an answer was given. `closed` means that nothing more will. */
  async wait(position: Position, signal?: AbortSignal): Promise<'rang' | 'closed'> {
    if (position.historySize > READABLE_BYTES) return this.pollLength(position, signal);
    return this.readHistory(position, signal).catch((error: unknown) => {
      if (isTooLarge(error)) return this.pollLength(position, signal);
      throw error;
    });
  }

  /** Rings for any new event. */
  private async pollLength({ runId }: Position, signal?: AbortSignal): Promise<'rang' | 'closed'> {
    const handle = this.remote.client.workflow.getHandle(this.remote.id, runId);
    for (;;) {
      await pause(LENGTH_POLL, undefined, { signal });
      const { status, historyLength } = await this.remote.call(() => handle.describe(), {
        signal,
        patient: true,
      });
      if (!goesOn(status)) return 'closed';
      if (status.name === 'CONTINUED_AS_NEW') return 'rang';
      if (historyLength === this.polledLength) continue;
      this.polledLength = historyLength;
      return 'rang';
    }
  }

  private async readHistory(
    { runId, historyLength }: Position,
    signal?: AbortSignal,
  ): Promise<'rang' | 'closed'> {
    const { client, id } = this.remote;
    const shared = bookmarksOf(client);
    if (runId !== this.runId) {
      Object.assign(this, { runId, place: shared.get(runId) ?? { lastEvent: 0 } });
      // Another waiter has read past what the answer knew of, and what it read may have rung for this one.
      if (this.place.lastEvent > historyLength) return 'rang';
    }
    for (;;) {
      const execution = { workflowId: id, runId };
      // The page size stays the default: with a small one, the server skips events that come during a read.
      const request = {
        namespace: client.options.namespace,
        execution,
        waitNewEvent: true,
        nextPageToken: this.place.token,
      };
      const page = await this.remote.call(() => client.workflowService.getWorkflowExecutionHistory(request), {
        signal,
        patient: true,
      });
      const events = page.history?.events ?? [];
      const last = events.at(-1);
      if (!page.nextPageToken?.length)
        return last?.workflowExecutionContinuedAsNewEventAttributes ? 'rang' : 'closed';

      this.place = { token: page.nextPageToken, lastEvent: Number(last?.eventId ?? this.place.lastEvent) };
      if (this.place.lastEvent > (shared.get(runId)?.lastEvent ?? 0)) shared.set(runId, this.place);
      if (events.some((event) => rings(event, historyLength))) return 'rang';
    }
  }
}
