import { setTimeout as sleep } from 'node:timers/promises';

export interface Gate {
  /** Resolves once the gate is open. */
  wait(): Promise<void>;
  open(): void;
  /** Resolves once something has called `wait`. */
  reached: Promise<void>;
}

/** Holds a reply or a tool until the test lets it go. */
export function gate(): Gate {
  const opened = Promise.withResolvers<void>();
  const reached = Promise.withResolvers<void>();
  return {
    wait() {
      reached.resolve();
      return opened.promise;
    },
    open: () => opened.resolve(),
    reached: reached.promise,
  };
}

/** Gates by name, each made on first use. */
export function gates(): (name: string | number) => Gate {
  const all = new Map<string, Gate>();
  return (name) => {
    const found = all.get(String(name)) ?? gate();
    all.set(String(name), found);
    return found;
  };
}

/** Polls until the condition gives a truthy value, and returns it. */
export async function until<T>(
  condition: () => T | Promise<T>,
  { timeout = 45_000 } = {},
): Promise<Exclude<T, false | 0 | '' | null | undefined>> {
  const deadline = Date.now() + timeout;
  for (let pause = 5; ; pause = Math.min(pause * 1.5, 150)) {
    const value = await condition();
    if (value) return value as never;
    if (Date.now() > deadline) throw new Error(`Still false after ${timeout} ms: ${String(condition)}`);
    await sleep(pause);
  }
}

export const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
