import type { ChildStatus, ThreadEvent } from 'durable-subagents';
import type { App } from './app.ts';
import { until } from './waiting.ts';

export type Thread = ReturnType<App['thread']>;

/** Every agent below a thread or child, parents first. */
export const descendants = (parent: { children: ChildStatus[] }): ChildStatus[] =>
  parent.children.flatMap((child) => [child, ...descendants(child)]);

/** Waits until this many of the thread's own children have a result. */
export const childrenSettled = (thread: Thread, count: number) =>
  until(async () => (await thread.status()).children.filter((child) => child.result).length >= count);

/** The tree's events from the start, up to the thread's first `settled`. */
export async function eventsUntilSettled(thread: Thread): Promise<ThreadEvent[]> {
  const events = [];
  for await (const event of thread.events()) {
    events.push(event);
    if (event.type === 'settled') break;
  }
  return events;
}

/** Why each of the thread's runs began, up to its first `settled`. */
export async function provenances(thread: Thread): Promise<string[]> {
  return (await eventsUntilSettled(thread)).flatMap((event) =>
    event.type === 'run_started' && event.agentId === thread.id ? event.provenance : [],
  );
}
