// Loaded with `node --import`, before the worker. The usual OTEL_* variables configure it.
import { NodeSDK } from '@opentelemetry/sdk-node';

if (process.env.OTEL_EXPORTER_OTLP_ENDPOINT) {
  // Metrics go to Prometheus and logs to standard error, so this sends spans alone.
  new NodeSDK({ metricReaders: [], logRecordProcessors: [] }).start();
}
