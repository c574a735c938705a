export { loadCatalog, type Catalog } from '../agents/catalog.ts';
export { createWorker, type CreateWorkerOptions } from './create-worker.ts';
export * from './embedded-server.ts';
