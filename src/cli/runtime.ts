import { DefaultLogger, Runtime, type LogEntry, type LogLevel } from '@temporalio/worker';
import { messageOf } from '../core/errors.ts';
import { note, toJson } from './terminal/output.ts';
import { oneLine } from './terminal/text.ts';

export interface RuntimeSettings {
  level?: LogLevel;
  json?: boolean;
  metricsAddress?: string;
}

/** Sets up Temporal's logs and metrics. It must come before any other use of the worker's SDK. */
export function installRuntime({ level = 'ERROR', json, metricsAddress }: RuntimeSettings = {}): Runtime {
  const logger = new DefaultLogger(process.env.SUBAGENTS_DEBUG ? 'DEBUG' : level, json ? logJson : logText);
  return Runtime.install({
    logger,
    // Each command has its own answer to a signal.
    shutdownSignals: [],
    telemetryOptions: {
      logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} },
      metrics: metricsAddress === undefined ? undefined : { prometheus: { bindAddress: metricsAddress } },
    },
  });
}

function fieldsOf({ meta = {} }: LogEntry): Record<string, unknown> {
  const plain = (value: unknown) => (value instanceof Error ? messageOf(value) : value);
  return Object.fromEntries(Object.entries(meta).map(([key, value]) => [key, plain(value)]));
}

const timeOf = (entry: LogEntry): string => new Date(Number(entry.timestampNanos / 1_000_000n)).toISOString();

function logJson(entry: LogEntry): void {
  note(
    toJson({
      ...fieldsOf(entry),
      time: timeOf(entry),
      level: entry.level.toLowerCase(),
      message: entry.message,
    }),
  );
}

function logText(entry: LogEntry): void {
  const fields = Object.entries(fieldsOf(entry))
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${toJson(value)}`);
  note([timeOf(entry), entry.level, oneLine(entry.message, 2000), ...fields].join(' '));
}
