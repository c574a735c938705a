// What a `WorkerProcess` runs. It keeps the SDK's own handling of SIGTERM.
import { DefaultLogger, NativeConnection, Runtime } from '@temporalio/worker';
import { createWorker } from 'durable-subagents/worker';
import { modelAt } from '../../support/provider.ts';
import { freezingCodec } from './boundaries.ts';
import { teamWithEffects } from './effects.ts';
import type { WorkerSettings } from './worker-process.ts';

const settings: WorkerSettings = JSON.parse(process.argv[2] ?? '');
const { address, namespace, taskQueue, limits, freezeAt, shutdownGraceTime } = settings;

// It must not outlive a test that dies.
process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
process.channel?.unref();

Runtime.install({ logger: new DefaultLogger('INFO') });
const connection = await NativeConnection.connect({ address });
const worker = await createWorker({
  config: {
    model: modelAt(settings.providerUrl, 'chat'),
    agents: teamWithEffects(settings.effects, settings),
    limits,
  },
  connection,
  namespace,
  taskQueue,
  stickyQueueScheduleToStartTimeout: '2 seconds',
  ...(shutdownGraceTime !== undefined && { shutdownGraceTime }),
  ...(freezeAt && {
    dataConverter: { payloadCodecs: [freezingCodec(freezeAt, (frozen) => process.send?.({ frozen }))] },
    maxConcurrentWorkflowTaskExecutions: 200,
  }),
});
const running = worker.run();
process.send?.({});
await running;
await connection.close();
