import { randomUUID } from 'node:crypto';
import { realpathSync, statSync, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { SubagentsError } from '../../core/errors.ts';
import { MIB } from '../../core/limits.ts';
import { noteWrite, withChanges } from './changes.ts';
import { runCommand } from './command.ts';
import { confine, DATA_FOLDER, passesThrough, unlessMissing } from './paths.ts';
import { findFiles, findText } from './ripgrep.ts';
import type { Workspace } from './workspace.ts';

const MAX_FILE_BYTES = 32 * MIB;

export interface LocalWorkspaceOptions {
  /** Give every worker that mounts one volume the same id. Default: the host's name and the real path. */
  id?: string;
  /** Variables for the shell, which inherits only a few harmless ones. */
  env?: Record<string, string>;
}

/** A folder on this machine. */
export function localWorkspace(folder: string, options: LocalWorkspaceOptions = {}): Workspace {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new SubagentsError('invalid_config', `The workspace ${resolve(folder)} is not a folder.`);
  }
  const root = realpathSync.native(folder);

  // Every method checks for itself, since users' tools call them too.
  async function locate(given: string) {
    const path = await confine(root, given);
    const file = join(root, path);
    const stats = await fs.stat(file).catch(unlessMissing);
    // Opening a pipe or a device can block for ever.
    if (stats && !stats.isFile() && !stats.isDirectory()) throw new Error(`${given} is not a regular file.`);
    return { path, file, stats };
  }

  async function locateFile(given: string) {
    const found = await locate(given);
    if (found.stats?.isDirectory()) throw new Error(`${given} is a folder, not a file.`);
    return found;
  }

  async function locateExisting(given: string) {
    const found = await locate(given);
    if (!found.stats) throw new Error(`${given} does not exist.`);
    return found;
  }

  return {
    id: options.id ?? `${hostname()}:${root}`,
    resolve: (path) => confine(root, path),

    async read(path) {
      const { file, stats } = await locateFile(path);
      if (stats && stats.size > MAX_FILE_BYTES) {
        throw new Error(`${path} is over ${MAX_FILE_BYTES / MIB} MiB. Search it with grep.`);
      }
      return stats && fs.readFile(file);
    },

    async write(given, data) {
      const { path, file, stats } = await locateFile(given);
      // A hook or a setting there would run commands that nobody approved.
      if (passesThrough(path, '.git'))
        throw new Error(`${given} is in .git/, which file tools may not change.`);
      await replace(file, data, stats);
    },

    async list(path) {
      const { file, stats } = await locateExisting(path);
      if (stats?.isFile()) throw new Error(`${path} is a file, not a folder.`);
      return (await fs.readdir(file, { withFileTypes: true }))
        .filter(({ name }) => !passesThrough(name, DATA_FOLDER))
        .map((entry) => ({
          name: entry.name,
          type: entry.isDirectory() ? 'folder' : entry.isSymbolicLink() ? 'link' : 'file',
        }));
    },

    glob: async (query) => findFiles(root, { ...query, path: (await locateExisting(query.path)).path }),
    grep: async (query) => findText(root, { ...query, path: (await locateExisting(query.path)).path }),
    exec: (command, { signal }) =>
      withChanges(root, () => runCommand(command, { cwd: root, env: options.env, signal })),
  };
}

async function replace(file: string, data: Uint8Array, old: Stats | undefined): Promise<void> {
  // A rename would replace even a read-only file.
  if (old) await fs.access(file, fs.constants.W_OK);
  else await fs.mkdir(dirname(file), { recursive: true });
  const draft = join(dirname(file), `.${randomUUID()}.tmp`);
  noteWrite(draft);
  try {
    await fs.writeFile(draft, data, { flag: 'wx', flush: true, mode: old?.mode });
    if (old) {
      // Only root may give a file away, and it should: a mounted repository stays its owner's.
      if (process.getuid?.() === 0) await fs.chown(draft, old.uid, old.gid).catch(() => {});
      await fs.chmod(draft, old.mode);
    }
    await fs.rename(draft, file);
    noteWrite(file);
  } catch (error) {
    await fs.rm(draft, { force: true });
    throw error;
  }
}
