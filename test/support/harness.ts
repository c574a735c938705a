/**
 * What a test imports.
 *
 *   const app = await startApp({
 *     config: () => ({ agents: team() }),
 *     respond: (request) =>
 *       request.task === 'count' ? 'Three.' : request.step === 1 ? spawn('worker', 'count') : 'Done.',
 *   });
 *   const { thread, result, status } = await app.run('go');
 *
 * An app is stopped when its test ends, and the test fails if the provider saw a malformed request.
 * With TEST_REPLAY=1, it also fails if any of its histories does not replay.
 */
import { AsyncLocalStorage } from 'node:async_hooks';
import { afterAll, aroundEach, inject } from 'vitest';
import { App, type AppOptions, type Server } from './app.ts';

export { logs, type App, type AppOptions } from './app.ts';
export * from './observe.ts';
export * from './prose.ts';
export * from './provider.ts';
export * from './team.ts';
export * from './waiting.ts';

type Cleanup = () => unknown;

// Concurrent tests share Vitest's notion of the current test, so each one's list travels with its async context.
const current = new AsyncLocalStorage<Cleanup[]>();
const ofFile: Cleanup[] = [];

async function runAll(cleanups: Cleanup[]): Promise<void> {
  const cleanup = cleanups.pop();
  if (!cleanup) return;
  try {
    await cleanup();
  } finally {
    await runAll(cleanups);
  }
}

aroundEach(async (runTest) => {
  const cleanups: Cleanup[] = [];
  await current.run(cleanups, runTest);
  await runAll(cleanups);
}, 60_000);
afterAll(() => runAll(ofFile), 60_000);

/** Runs when the current test ends, newest first. Outside a test, it runs when the file ends. */
export function onCleanup(cleanup: Cleanup): void {
  (current.getStore() ?? ofFile).push(cleanup);
}

/** The suite's Temporal server. */
export const temporalServer = (): Server => inject('temporal');

export async function startApp(options: AppOptions & { server?: Server }): Promise<App> {
  // Workflows then run in the test's own thread, and a worker starts in a tenth of the time.
  const workerOptions = { debugMode: true, ...options.workerOptions };
  const app = await App.start(options.server ?? temporalServer(), { ...options, workerOptions });
  onCleanup(async () => {
    await app.stop();
    if (app.provider.problems.length > 0) throw app.provider.problems[0];
  });
  if (process.env.TEST_REPLAY) onCleanup(() => app.replay());
  return app;
}
