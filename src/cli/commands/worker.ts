import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIP, isIPv6 } from 'node:net';
import { messageOf } from '../../core/errors.ts';
import { badInput, portOf, type Invocation } from '../arguments.ts';
import { atExit } from '../cleanup.ts';
import { onInterrupt } from '../interrupts.ts';
import { checkSetup, startWorker } from '../local-worker.ts';
import { installRuntime, type RuntimeSettings } from '../runtime.ts';
import { openSession, taskQueueOf } from '../session.ts';

export async function worker({ flags }: Invocation): Promise<number> {
  const { host = '127.0.0.1', 'log-format': format = flags.json ? 'json' : 'text' } = flags;
  if (format !== 'text' && format !== 'json')
    throw badInput(`--log-format must be text or json, not "${format}".`);
  if (!isIP(host)) throw badInput(`--host must be an IP address, not "${host}".`);
  const [healthPort, metricsPort] = [portOf(flags, 'health-port'), portOf(flags, 'metrics-port')];
  const setup = await checkSetup(flags, { serving: true });

  const metricsAddress =
    metricsPort === undefined ? undefined : `${isIPv6(host) ? `[${host}]` : host}:${metricsPort}`;
  const logger = startLogsAndMetrics({ level: 'INFO', json: format === 'json', metricsAddress });
  let state = () => 'STARTING';
  if (healthPort !== undefined) await serveHealth(host, healthPort, () => state());
  const signalled = new Promise<void>((resolve) => onInterrupt(resolve));

  const session = await openSession(flags);
  const taskQueue = taskQueueOf(flags);
  const local = await startWorker(session, taskQueue, setup);
  state = () => local.worker.getState();
  const { address } = session.connectionOptions;
  logger.info('Worker ready', {
    address,
    namespace: session.client.options.namespace,
    taskQueue,
    ui: session.embedded?.uiUrl,
  });
  await Promise.race([signalled, local.ended]);
  logger.info('Draining. A second signal ends the worker at once');
  if (local.worker.getState() === 'RUNNING') local.worker.shutdown();
  await local.ended;
  return 0;
}

function startLogsAndMetrics(settings: RuntimeSettings) {
  try {
    return installRuntime(settings).logger;
  } catch (error) {
    if (settings.metricsAddress === undefined) throw error;
    throw badInput(`Cannot serve metrics at ${settings.metricsAddress}: ${messageOf(error)}`);
  }
}

async function serveHealth(host: string, port: number, state: () => string): Promise<void> {
  const server = createServer((request, response) => {
    const known = /^\/(healthz?)?(\?|$)/.test(request.url ?? '');
    response.writeHead(known ? (state() === 'RUNNING' ? 200 : 503) : 404, {
      'content-type': 'application/json',
    });
    response.end(
      JSON.stringify(known ? { state: state().toLowerCase() } : { error: 'Not found. Try /healthz.' }),
    );
  });
  await once(server.listen(port, host), 'listening').catch((error: unknown) => {
    throw badInput(`Cannot serve the health check: ${messageOf(error)}`);
  });
  atExit(() => server.close());
}
