import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createContext, Script } from 'node:vm';
import { DATA_FOLDER } from './paths.ts';
import type { FileQuery, TextMatch, TextQuery } from './workspace.ts';

const MAX_COLUMNS = 400;
const GLOB_TIMEOUT = 1_000;
const EVERYTHING = new Set(['*', '**', '**/*']);
/** Negation, groups, ranges, and brackets, which picomatch also takes literally, as in `app/[id]/page.tsx`. */
const READ_DIFFERENTLY = /^!|[[(|]|\.\..*\}/;

export async function findFiles(root: string, query: FileQuery): Promise<string[]> {
  const keep = await globFilter(query);
  const found: string[][] = [];
  for await (const paths of ripgrep(root, query, ['--files'], '\0')) found.push(keep(paths, (path) => path));
  return found.flat();
}

export async function findText(root: string, query: TextQuery): Promise<TextMatch[]> {
  const keep = await globFilter(query);
  const flags = [
    '--line-number',
    '--with-filename',
    '--crlf',
    `--max-columns=${MAX_COLUMNS}`,
    '--max-columns-preview',
    // Ripgrep holds a file's matches in memory until it has read the file.
    `--max-count=${query.firstOnly ? 1 : query.limit}`,
    query.ignoreCase ? '--ignore-case' : '--case-sensitive',
    `--regexp=${query.pattern}`,
  ];
  const found: TextMatch[] = [];
  for await (const lines of ripgrep(root, query, flags, '\n')) {
    found.push(...keep(lines.flatMap(parseMatch), (match) => match.path));
    if (found.length >= query.limit) break;
  }
  return found.slice(0, query.limit);
}

/** Ripgrep's notes on binary files have no NUL, and are dropped. */
function parseMatch(record: string): TextMatch[] {
  const end = record.indexOf('\0');
  const [, line, text = ''] = /^(\d+):(.*?)\r?$/s.exec(record.slice(end + 1)) ?? [];
  return end === -1 || !line ? [] : [{ path: record.slice(0, end), line: Number(line), text }];
}

/** Ripgrep's own `--glob` overrides .gitignore, so globs are matched here. */
async function globFilter({ glob, path }: FileQuery) {
  if (!glob || EVERYTHING.has(glob)) return <T>(items: T[], _pathOf: (item: T) => string) => items;
  const { default: picomatch } = await import('picomatch');
  // Picomatch takes any parentheses for a group, but with no `|` they are a name, as in `app/(shop)/*`.
  const literal = glob.replace(/(?<!\\)\(([^|()\\]*)\)/g, '\\($1\\)');
  const matches = picomatch(literal, { dot: true, noextglob: true, basename: !glob.includes('/') });
  const matchesBelow = (file: string) =>
    matches(file) || (path !== '.' && file !== path && matches(file.slice(path.length + 1)));
  return <T>(items: T[], pathOf: (item: T) => string) =>
    interruptible(() => items.filter((item) => matchesBelow(pathOf(item))));
}

const runner = new Script('work()');
let sandbox: Record<string, unknown> | undefined;

/** A glob with many stars can backtrack for hours, and only `vm` can interrupt a regular expression. */
function interruptible<T>(work: () => T): T {
  sandbox ??= createContext({});
  sandbox.work = work;
  try {
    return runner.runInContext(sandbox, { timeout: GLOB_TIMEOUT }) as T;
  } catch (cause) {
    throw new Error('The glob takes too long to match. Use fewer wildcards.', { cause });
  }
}

/** Writes an ignore file that spares ripgrep most files that the glob rules out. It ranks below .gitignore. */
async function narrowingRules(glob: string | undefined): Promise<string | undefined> {
  if (!glob || EVERYTHING.has(glob) || READ_DIFFERENTLY.test(glob)) return undefined;
  const file = join(tmpdir(), `subagents-glob-${randomUUID()}`);
  await writeFile(file, `*\n!*/\n!**/${glob.replace(/^(\.\/|\*\*\/)+/, '')}\n`, { flag: 'wx' });
  return file;
}

/** Yields ripgrep's records in batches. */
async function* ripgrep(root: string, query: FileQuery, flags: string[], separator: string) {
  const { rgPath } = await import('@vscode/ripgrep');
  const rules = await narrowingRules(query.glob);
  const args = [
    '--no-config',
    '--no-messages',
    '--null',
    '--hidden',
    '--path-separator=/',
    '--iglob=!.git',
    `--iglob=!${DATA_FOLDER}`,
    // In a repository this flag would also bring in the .gitignore files above it.
    ...(existsSync(join(root, '.git')) ? [] : ['--no-require-git']),
    ...(rules ? [`--ignore-file=${rules}`] : []),
    ...flags,
    // A bare `-` would mean standard input.
    `./${query.path === '.' ? '' : query.path}`,
  ];
  try {
    yield* recordsOf(spawn(rgPath, args, { cwd: root, signal: query.signal }), separator, query.signal);
  } finally {
    if (rules) await rm(rules, { force: true });
  }
}

/** Leaving the loop ends the process. */
async function* recordsOf(child: ChildProcessWithoutNullStreams, separator: string, signal: AbortSignal) {
  let complaint = '';
  child.on('error', (error) => (complaint += error.message));
  child.stderr.setEncoding('utf8').on('data', (text: string) => (complaint += text));
  const closed = new Promise<number | null>((resolve) => child.on('close', resolve));
  try {
    let rest = '';
    for await (const chunk of child.stdout.setEncoding('utf8')) {
      const records = (rest + (chunk as string)).split(separator);
      rest = records.pop() ?? '';
      yield records.map((record) => record.slice('./'.length));
    }
    const code = await closed;
    signal.throwIfAborted();
    // 1 is no match. 2 with no complaint is a file that could not be read.
    if (code === null || (code !== 0 && code !== 1 && complaint && !complaint.includes('No files were'))) {
      throw new Error(`The search failed: ${complaint.trim() || 'ripgrep was killed'}`);
    }
  } finally {
    child.kill();
  }
}
