import { lstatSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { findFiles } from './ripgrep.ts';

const SNAPSHOT_TIMEOUT = 5_000;
const BATCH = 1_000;

/** For each running command, the files that the file tools wrote meanwhile. Those are not its work. */
const watchers = new Set<Set<string>>();

export function noteWrite(file: string): void {
  for (const written of watchers) written.add(file);
}

/** Runs `work` and finds the files that it changed. In a tree too large to survey, `changed` is undefined. */
export async function withChanges<T>(
  root: string,
  work: () => Promise<T>,
): Promise<T & { changed?: string[] }> {
  const others = new Set<string>();
  watchers.add(others);
  try {
    const before = await snapshot(root);
    const result = await work();
    const after = before && (await snapshot(root));
    if (!before || !after) return { ...result, changed: undefined };
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (path) => before.get(path) !== after.get(path) && !others.has(join(root, path)),
    );
    return { ...result, changed: changed.sort() };
  } finally {
    watchers.delete(others);
  }
}

async function snapshot(root: string): Promise<Map<string, string> | undefined> {
  const signal = AbortSignal.timeout(SNAPSHOT_TIMEOUT);
  const stamps = new Map<string, string>();
  try {
    for (const [index, path] of (await findFiles(root, { path: '.', signal })).entries()) {
      // Synchronous calls in batches are several times quicker than the thread pool.
      if (index % BATCH === 0) await setImmediate(undefined, { signal });
      const stats = lstatSync(`${root}/${path}`, { throwIfNoEntry: false });
      if (stats) stamps.set(path, `${stats.mtimeMs} ${stats.size} ${stats.ino} ${stats.mode}`);
    }
    return stamps;
  } catch {
    return undefined;
  }
}
