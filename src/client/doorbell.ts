import type { temporal } from '@temporalio/proto';
import type { Position } from '../core/views.ts';
import type { Remote } from './remote.ts';

type HistoryEvent = temporal.api.history.v1.IHistoryEvent;

/** A root changes its memo whenever a run ends, it settles, or a signal is not taken. */
export const onMemo = (event: HistoryEvent, seen: number): boolean =>
  !!event.workflowPropertiesModifiedEventAttributes && Number(event.eventId) > seen;

export const onAnyTask = (event: HistoryEvent, seen: number): boolean =>
  Number(event.workflowTaskCompletedEventAttributes?.startedEventId ?? 0) > seen;

/** Long-polls a workflow's history to learn when a query is worth making again. It adds nothing to that history. */
export class Doorbell {
  private readonly remote: Remote;
  private readonly rings: (event: HistoryEvent, seen: number) => boolean;
  private runId = '';
  private token: Uint8Array | undefined;

  constructor(remote: Remote, rings: Doorbell['rings']) {
    this.remote = remote;
    this.rings = rings;
  }

  /** Resolves when something has happened since an answer was given. `closed` means that nothing more will. */
  async wait({ runId, historyLength }: Position, signal?: AbortSignal): Promise<'rang' | 'closed'> {
    const { client, id } = this.remote;
    if (runId !== this.runId) Object.assign(this, { runId, token: undefined });
    for (;;) {
      const request = {
        namespace: client.options.namespace,
        execution: { workflowId: id, runId },
        waitNewEvent: true,
        nextPageToken: this.token,
      };
      const page = await this.remote.call(() => client.workflowService.getWorkflowExecutionHistory(request), {
        signal,
        patient: true,
      });
      const events = page.history?.events ?? [];
      if (!page.nextPageToken?.length)
        return events.at(-1)?.workflowExecutionContinuedAsNewEventAttributes ? 'rang' : 'closed';
      this.token = page.nextPageToken;
      if (events.some((event) => this.rings(event, historyLength))) return 'rang';
    }
  }
}
