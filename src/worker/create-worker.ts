import { Runtime, Worker, type WorkerOptions, type WorkerPlugin } from '@temporalio/worker';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { createHost } from '../activities/host.ts';
import { createActivities } from '../activities/index.ts';
import { flushSpans } from '../activities/telemetry.ts';
import { loadCatalog } from '../agents/catalog.ts';
import type { Config } from '../agents/definitions.ts';
import { DEFAULT_TASK_QUEUE, MIB } from '../core/limits.ts';

export interface CreateWorkerOptions extends Omit<WorkerOptions, 'taskQueue'> {
  config: Config;
  /** Default: `subagents`. */
  taskQueue?: string;
  /** How much of its agents' contexts the worker keeps in memory. Default: 128 MiB. */
  contextCacheBytes?: number;
}

/** Temporal's defaults suit short activities. A model call mostly waits, and is worth finishing at a deploy. */
const DEFAULTS = {
  shutdownGraceTime: '25 seconds',
  // The activities pace their own heartbeats.
  maxHeartbeatThrottleInterval: 50,
} satisfies Partial<WorkerOptions>;

const SLOTS = { maxConcurrentActivityTaskExecutions: 2_000, maxConcurrentLocalActivityExecutions: 1_000 };

/** The bundle that ships with the package fits only its own version of the SDK, and only if nothing is to be added. */
function workflowSource(options: Partial<WorkerOptions>): Partial<WorkerOptions> {
  if (options.workflowsPath || options.workflowBundle) return {};
  const { version } = createRequire(import.meta.url)('@temporalio/worker/package.json') as {
    version: string;
  };
  const codePath = fileURLToPath(new URL(`../workflow-bundle-${version}.js`, import.meta.url));
  const { bundlerOptions, interceptors, dataConverter, plugins } = options;
  const additions = [
    bundlerOptions,
    interceptors?.workflowModules,
    dataConverter?.payloadConverterPath,
    dataConverter?.failureConverterPath,
    plugins,
  ];
  if (additions.every((addition) => !addition) && existsSync(codePath))
    return { workflowBundle: { codePath } };
  return { workflowsPath: fileURLToPath(new URL('../workflows/index.js', import.meta.url)) };
}

function warnOfSpans(error: unknown): void {
  Runtime.instance().logger.warn('The last spans were not sent', { error });
}

/** A plain Temporal Worker that runs the agents of a config. */
export async function createWorker({
  config,
  contextCacheBytes = 128 * MIB,
  ...options
}: CreateWorkerOptions): Promise<Worker> {
  const catalog = await loadCatalog(config);
  for (const warning of catalog.warnings) Runtime.instance().logger.warn(warning);
  const host = createHost(catalog, contextCacheBytes);
  const closing: WorkerPlugin = {
    name: 'durable-subagents',
    runWorker: (worker, next) =>
      next(worker).finally(() => Promise.all([catalog.close(), flushSpans().catch(warnOfSpans)])),
  };
  return Worker.create({
    ...DEFAULTS,
    ...(!options.tuner && SLOTS),
    ...workflowSource(options),
    ...options,
    taskQueue: options.taskQueue ?? DEFAULT_TASK_QUEUE,
    activities: { ...options.activities, ...createActivities(host) },
    plugins: [...(options.plugins ?? []), closing],
    sinks: {
      ...options.sinks,
      subagents: {
        watched: { fn: ({ workflowId }) => void host.watched.set(workflowId, true), callDuringReplay: true },
      },
    },
  });
}
