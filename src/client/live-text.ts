import type { Payload } from '@temporalio/common';
import type { LiveText } from '../core/activity-types.ts';
import type { Remote } from './remote.ts';

/** The newest heartbeat of an agent's model call. Reading it needs no worker, and adds nothing to history. */
export async function readLiveText(remote: Remote, signal: AbortSignal): Promise<LiveText | undefined> {
  const { client, id: workflowId } = remote;
  const { namespace, loadedDataConverter } = client.options;
  const { pendingActivities } = await remote.call(
    () => client.workflowService.describeWorkflowExecution({ namespace, execution: { workflowId } }),
    { signal, patient: true },
  );
  const call = pendingActivities.find(({ activityType }) => activityType?.name === 'callModel');
  let payloads: Payload[] = call?.heartbeatDetails?.payloads ?? [];
  if (!call || payloads.length === 0) return undefined;

  const context = {
    type: 'activity',
    namespace,
    workflowId,
    activityId: call.activityId ?? '',
    isLocal: false,
  } as const;
  for (const codec of loadedDataConverter.payloadCodecs.toReversed())
    payloads = await codec.decode(payloads, context);
  return loadedDataConverter.payloadConverter.fromPayload(payloads[0] as Payload, context);
}
