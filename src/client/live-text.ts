import { decodeFromPayloadsAtIndex } from '@temporalio/common/lib/internal-non-workflow';
import type { LiveText } from '../core/activity-types.ts';
import type { Remote } from './remote.ts';

/** The newest heartbeat of an agent's model call. Reading it needs no worker, and adds nothing to history. */
export async function readLiveText(remote: Remote, signal: AbortSignal): Promise<LiveText | undefined> {
  const { client, id } = remote;
  const request = { namespace: client.options.namespace, execution: { workflowId: id } };
  const { pendingActivities } = await remote.call(
    () => client.workflowService.describeWorkflowExecution(request),
    { signal, patient: true },
  );
  const payloads = pendingActivities.find(({ activityType }) => activityType?.name === 'callModel')
    ?.heartbeatDetails?.payloads;
  return payloads?.length
    ? decodeFromPayloadsAtIndex(client.options.loadedDataConverter, 0, payloads)
    : undefined;
}
