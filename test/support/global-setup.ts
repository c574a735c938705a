import type { TestProject } from 'vitest/node';
import { startEmbeddedServer } from '../../src/worker/embedded-server.ts';
import type { Server } from './app.ts';

declare module 'vitest' {
  interface ProvidedContext {
    temporal: Server;
  }
}

/** One real Temporal server for the whole suite. Tests keep apart by task queue. */
export default async function setup(project: TestProject): Promise<() => Promise<void>> {
  const server = await startEmbeddedServer({ ui: false });
  project.provide('temporal', { address: server.address, namespace: server.namespace });
  return () => server.stop();
}
