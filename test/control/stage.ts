import proto from '@temporalio/proto';
import { defineTool, type Config, type ThreadEvent } from 'durable-subagents';
import { z } from 'zod';
import {
  modelAt,
  onCleanup,
  startApp,
  until,
  type App,
  type AppOptions,
  type ProviderRequest,
  type Respond,
  type Thread,
} from '../support/harness.ts';

/** One app for a whole file, as a worker is slow to start. Each thread has a model, and so a script, of its own. */
export async function startStage(config: Config, options: Partial<AppOptions> = {}) {
  const scripts = new Map<string, (request: ProviderRequest) => ReturnType<Respond>>();
  const app = await startApp({
    ...options,
    config: (_, { url }) => ({ model: ({ threadId }) => modelAt(url, 'chat', { id: threadId }), ...config }),
    respond: (request) => scripts.get(request.body.model)!(request),
  });
  function open(respond: Respond, threadOptions?: Parameters<App['thread']>[0]) {
    const thread = app.thread(threadOptions);
    const all: ProviderRequest[] = [];
    scripts.set(thread.id, (request) => (all.push(request), respond(request)));
    const requests = (task?: string) => all.filter((request) => task === undefined || request.task === task);
    return { thread, requests };
  }
  return { app, open };
}

type Of<Type> = Extract<ThreadEvent, { type: Type }>;

export const ofType = <Type extends ThreadEvent['type']>(events: ThreadEvent[], type: Type) =>
  events.filter((event): event is Of<Type> => event.type === type);

/** What a watcher shows of an agent's text, with failed calls dropped. */
export function shownText(events: ThreadEvent[], agentId: string): string {
  const calls = new Map<number, string>();
  for (const event of events.filter((each) => each.agentId === agentId)) {
    if (event.type === 'text') calls.set(event.call, (calls.get(event.call) ?? '') + event.delta);
    if (event.type === 'text_reset') calls.delete(event.call);
  }
  return [...calls.values()].join('');
}

/** Collects a thread's events in the background, until the test ends. */
export function watch(thread: Thread, after?: string) {
  const events: ThreadEvent[] = [];
  const abort = new AbortController();
  const ended = (async () => {
    for await (const event of thread.events({ after, signal: abort.signal })) events.push(event);
  })();
  const stop = () => (abort.abort(), ended);
  onCleanup(stop);
  return {
    events,
    ended,
    stop,
    /** Waits for the nth event of a type. */
    seen: <Type extends ThreadEvent['type']>(type: Type, nth = 1) =>
      until(() => ofType(events, type)[nth - 1]),
  };
}

export const forever = new Promise<never>(() => {});

/** A reply that sends its first words, and then nothing until the worker hangs up. */
export const endless = { text: ['Half ', 'never'], pace: (delta: number) => delta > 0 && forever };

/** A tool that needs approval, and its calls by thread. */
export function guardedTool() {
  const calls: { threadId: string; target: string }[] = [];
  const deploy = defineTool({
    description: 'Deploy.',
    inputSchema: z.object({ target: z.string() }),
    approval: ({ target }) => target !== 'staging',
    execute: ({ target }, { threadId }) => (calls.push({ threadId, target }), `Deployed ${target}.`),
  });
  const deployed = ({ id }: { id: string }) =>
    calls.filter((call) => call.threadId === id).map((call) => call.target);
  return { deploy, deployed };
}

export const waitingApproval = (thread: Thread) => until(async () => (await thread.status()).approvals[0]);

/** All that Temporal stores of some workflows, with its payloads as text. */
export async function historyText(app: App, ids: string[]): Promise<string> {
  const histories = await Promise.all(ids.map((id) => app.histories(id)));
  const { History } = proto.temporal.api.history.v1;
  return Buffer.concat(histories.flat().map((history) => History.encode(history).finish())).toString();
}
