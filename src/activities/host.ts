import { activityInfo } from '@temporalio/activity';
import { LRUCache } from 'lru-cache';
import type { Catalog } from '../agents/catalog.ts';
import type { ResolvedFile, Scope } from '../agents/definitions.ts';
import type { Caller, ToolOutcome } from '../core/activity-types.ts';
import type { ContextLog } from '../core/context-log.ts';
import { MIB } from '../core/limits.ts';

/** What the activities of one worker share. All of it but the catalog is a cache. */
export interface Host {
  catalog: Catalog;
  /** By workflow id. */
  contexts: LRUCache<string, ContextLog>;
  files: LRUCache<string, ResolvedFile>;
  /** The agents whose events somebody has read lately. */
  watched: LRUCache<string, true>;
  /** Reads that outlasted their local activity, for a normal one to take over. By idempotency key. */
  slowReads: Map<string, { outcome: Promise<ToolOutcome>; abort: AbortController; expiry: NodeJS.Timeout }>;
}

export function createHost(catalog: Catalog, contextCacheBytes: number): Host {
  return {
    catalog,
    contexts: new LRUCache({ maxSize: contextCacheBytes, sizeCalculation: (log) => log.bytes + 1 }),
    files: new LRUCache({
      maxSize: 64 * MIB,
      sizeCalculation: (file) => file.data.length + 1,
      ttl: 10 * 60_000,
    }),
    watched: new LRUCache({ max: 20_000, ttl: 60_000 }),
    slowReads: new Map(),
  };
}

export function scopeOf({ context, threadId }: Omit<Caller, 'agent'>): Scope {
  return { context, threadId };
}

/** The workflow that the running activity belongs to. */
export function callerExecution(): { workflowId: string; runId: string } {
  const { workflowExecution } = activityInfo();
  if (!workflowExecution) throw new Error('This activity can only be called by an agent workflow.');
  return workflowExecution;
}
