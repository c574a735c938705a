import type { Salvage } from './activity-types.ts';
import type { ContextRef, ContextTail } from './context-log.ts';
import type { AgentEvent } from './events.ts';
import type { Entry } from './messages.ts';
import { readPages, type Page } from './pages.ts';
import type { Result } from './result.ts';
import type { AgentState, Received } from './state.ts';
import type { ChildStatus, ThreadStatus } from './status.ts';

export const THREAD_WORKFLOW = 'agentThread';
export const CHILD_WORKFLOW = 'subagent';
/** An update that completes once a `Position`'s `changes` has grown. */
export const AWAIT_CHANGE = 'awaitChange';

/** Where in an agent's life an answer was given. */
export interface Position {
  runId: string;
  /** Tells a thread from an earlier or later one with its id. */
  firstRunId: string;
  /** Has what this execution does not, while retention keeps it. */
  previousRunId?: string;
  historyLength: number;
  /** In bytes. */
  historySize: number;
  /** Counts the runs that have ended, the times that it settled, and the signals that it did not take. */
  changes: number;
}

/** One agent's status. The client fills in `children` of those that have more to tell. */
export interface AgentStatus extends Omit<ThreadStatus, 'children'> {
  children: (ChildStatus & { live: boolean; hasChildren: boolean; assignment: number })[];
  assignment: number;
}

export interface StoredEvent {
  at: number;
  event: AgentEvent;
  /** For a child's start and its result: the number of events that the child had by then. */
  childEvents?: number;
}

/** Each query's argument and answer. All answer in pages, and with null while the state is being loaded. */
export interface Queries {
  status(): AgentStatus;
  turn(id: string): Position & { turn?: Received; result?: Result; finished: boolean };
  settled(): Position & { settled: boolean; result?: Result; rejected?: string };
  approvalState(id: string): 'open' | 'closed' | 'unknown';
  transcript(before: number | null): Position & { entries: Entry[]; next: number };
  /** `first` is the number of the first event given: above `from` if earlier ones are in an earlier execution. */
  events(from: number): Position & { path: string; first: number; events: StoredEvent[]; closed: boolean };
  /** Whether somebody has read its events during this model call or the one before. */
  watched(): boolean;
  context(request: { wanted: ContextRef; known: ContextRef }): ContextTail | null;
  salvage(): Salvage;
  state(): AgentState;
}

export type QueryName = keyof Queries;
export type QueryArgument<Name extends QueryName> = Parameters<Queries[Name]>[0];
export type QueryAnswer<Name extends QueryName> = ReturnType<Queries[Name]>;

export interface Queryable {
  query(name: string, ...args: unknown[]): Promise<unknown>;
}

/** Reads a query's whole answer. `whileLoading` runs, to wait or to throw, each time the agent is not ready. */
export function ask<Name extends QueryName>(
  workflow: Queryable,
  name: Name,
  argument: QueryArgument<Name>,
  whileLoading: () => Promise<void>,
): Promise<QueryAnswer<Name>> {
  return readPages(async (request) => {
    for (;;) {
      const page = await workflow.query(name, argument ?? null, ...(request ? [request] : []));
      if (page) return page as Page<QueryAnswer<Name>>;
      await whileLoading();
    }
  });
}
