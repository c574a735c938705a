import { z } from 'zod';
import { workspaceTool } from './workspace-tool.ts';

const MAX_PATHS = 1_000;
const MAX_MATCHES = 200;
const TIMEOUT = '1 minute';

const folder = z.string().optional().describe('Relative to the workspace. Default: its root.');
const globPattern = z.string().max(1_000);
const MARKS = { file: '', folder: '/', link: '@' };

export const listFiles = workspaceTool({
  description: 'List one folder of the workspace. Folders end in / and links in @.',
  inputSchema: z.object({ path: folder }),
  effect: 'read',
  timeout: TIMEOUT,
  async execute({ path = '.' }, { workspace }) {
    const entries = await workspace.list(await workspace.resolve(path));
    return listing(entries.map(({ name, type }) => name + MARKS[type])) || 'The folder is empty.';
  },
});

export const glob = workspaceTool({
  description: 'Find files by name. Skips what .gitignore lists.',
  inputSchema: z.object({
    pattern: globPattern
      .min(1)
      .describe('Such as src/**/*.ts. With no slash, it matches names at any depth.'),
    path: folder,
  }),
  effect: 'read',
  timeout: TIMEOUT,
  async execute({ pattern, path = '.' }, { workspace, abortSignal: signal }) {
    const paths = await workspace.glob({
      glob: inside(pattern),
      path: await workspace.resolve(path),
      signal,
    });
    return listing(paths) || 'No files match.';
  },
});

export const grep = workspaceTool({
  description:
    'Search the text of files, giving path:line:text. Skips binary files and what .gitignore lists.',
  inputSchema: z.object({
    pattern: z.string().min(1).max(10_000).describe("A regular expression, in ripgrep's syntax."),
    path: z.string().optional().describe('A folder or a file. Default: the whole workspace.'),
    glob: globPattern.optional().describe('Search only files that match, such as *.ts.'),
    ignore_case: z.boolean().optional(),
    files_only: z.boolean().optional().describe('Give only the paths.'),
  }),
  effect: 'read',
  timeout: TIMEOUT,
  async execute(input, { workspace, abortSignal: signal }) {
    const most = input.files_only ? MAX_PATHS : MAX_MATCHES;
    const matches = await workspace.grep({
      pattern: input.pattern,
      path: await workspace.resolve(input.path ?? '.'),
      glob: input.glob && inside(input.glob),
      ignoreCase: input.ignore_case ?? false,
      firstOnly: input.files_only ?? false,
      limit: most + 1,
      signal,
    });
    const lines = matches
      .slice(0, most)
      .sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1))
      .map(({ path, line, text }) => (input.files_only ? path : `${path}:${line}:${text}`));
    if (matches.length > most) lines.push(`[Stopped at ${most}; there are more. Narrow the search.]`);
    return lines.join('\n') || 'No matches.';
  },
});

/** Such a glob could match nothing anyway, but "no files" would mislead. */
function inside(pattern: string): string {
  if (pattern.startsWith('/') || pattern.split('/').includes('..')) {
    throw new Error(`${pattern} starts outside the workspace. Write a glob relative to its root.`);
  }
  return pattern;
}

function listing(paths: string[]): string {
  const lines = paths.sort().slice(0, MAX_PATHS);
  if (paths.length > MAX_PATHS) lines.push(`[${paths.length - MAX_PATHS} more. Use a narrower glob.]`);
  return lines.join('\n');
}
