import { readlink, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';

/** The embedded server keeps every thread's history here. */
export const DATA_FOLDER = '.subagents';

const MAX_LINKS = 40;

export function unlessMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
  return undefined;
}

/** Ignores case, as the file systems of macOS and Windows do. */
export function passesThrough(path: string, folder: string): boolean {
  return path.toLowerCase().split('/').includes(folder);
}

/** Where a path leads, relative to the root, once every link is followed. */
export async function confine(root: string, path: string): Promise<string> {
  const inside = relative(root, await destination(resolve(root, path), 0))
    .split(sep)
    .join('/');
  if (inside.split('/')[0] === '..' || isAbsolute(inside)) {
    throw new Error(`${path} is outside the workspace.`);
  }
  if (passesThrough(inside, DATA_FOLDER)) {
    throw new Error(`${path} is in ${DATA_FOLDER}/, which tools may not use.`);
  }
  return inside || '.';
}

/** `realpath` for a file that may not exist yet. A link to nothing counts as its target. */
async function destination(path: string, links: number): Promise<string> {
  const real = await realpath(path).catch(unlessMissing);
  if (real !== undefined) return real;
  if (links > MAX_LINKS || dirname(path) === path) throw new Error(`${path} leads nowhere.`);
  const folder = await destination(dirname(path), links);
  const file = join(folder, basename(path));
  const target = await readlink(file).catch(() => undefined);
  return target === undefined ? file : destination(resolve(folder, target), links + 1);
}
