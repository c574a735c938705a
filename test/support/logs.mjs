// Temporal's runtime is installed once in a process, so Node loads this file and not Vite.
import { DefaultLogger, makeTelemetryFilterString, Runtime } from '@temporalio/worker';

/** All that this process's workers have logged. Set TEST_LOGS=1 to see it as well. */
export const logs = [];

Runtime.install({
  logger: new DefaultLogger('INFO', (entry) => {
    logs.push(entry);
    if (process.env.TEST_LOGS) console.error(entry.level, entry.message, entry.meta);
  }),
  telemetryOptions: {
    logging: { filter: makeTelemetryFilterString({ core: 'ERROR', other: 'ERROR' }), forward: {} },
  },
  shutdownSignals: [],
});
