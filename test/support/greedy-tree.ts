import type { AppOptions } from './app.ts';
import type { Script } from './prose.ts';
import { background, call, together } from './provider.ts';
import { team } from './team.ts';
import { range } from './waiting.ts';

export const GREEDY_TASK = 'Read everything [0]';

/**
 * A tree in which every agent, the thread too, reads until it is told to report.
 * `fanOut` gives the number of children of an agent at each depth. Send it `GREEDY_TASK`.
 */
export function greedyTree(fanOut: number[], { tokens = 3_000, script = 'latin' as Script } = {}) {
  const started = new Set<string>();
  return {
    config: () => ({ agents: team() }),
    respond(request) {
      if (request.toolChoice === 'none' || request.tools.length === 0) return 'I read a part of it.';
      const path = /\[([\d.]+)\]/.exec(request.text)?.[1] ?? '';
      const children = started.has(path) ? 0 : (fanOut[path.split('.').length - 1] ?? 0);
      started.add(path);
      if (children === 0) return call('read', { tokens, script });
      return together(
        range(children).map((index) => background('worker', `Read everything [${path}.${index}]`)),
      );
    },
  } satisfies AppOptions;
}
