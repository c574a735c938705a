import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { MockLanguageModelV4 } from 'ai/test';
import { afterAll } from 'vitest';
import { loadCatalog, type Catalog } from '../../src/agents/catalog.ts';

export const model = new MockLanguageModelV4({ modelId: 'default' });
export const scope = { context: {}, threadId: 'thread' };

export const referenceServer = {
  command: process.execPath,
  args: [fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-everything/dist/index.js'))],
};

const base = realpathSync(mkdtempSync(join(tmpdir(), 'subagents-agents-')));
const catalogs: Catalog[] = [];
afterAll(async () => {
  await Promise.all(catalogs.map((catalog) => catalog.close()));
  rmSync(base, { recursive: true, force: true });
});

export function folder(files: Record<string, string | Uint8Array> = {}) {
  const root = mkdtempSync(join(base, 'folder-'));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), content);
  }
  return root;
}

export async function load(config = {}) {
  const catalog = await loadCatalog({ model, ...config });
  catalogs.push(catalog);
  return catalog;
}

/** An agent's tools, called as the runtime calls them. */
export async function toolsOf(catalog: Catalog, agent: string, context = {}) {
  const thread = { ...scope, context };
  const tools = await catalog.tools(catalog.agent(agent), thread);
  const workspace = await catalog.workspace(thread);
  const work = { read: [] as string[], written: [] as string[] };
  const call = async (name: string, input = {}, abortSignal = new AbortController().signal) =>
    (await tools.get(name)!.execute(input, {
      ...thread,
      agentId: 'agent',
      idempotencyKey: 'key',
      abortSignal,
      workspace,
      record({ read = [], written = [] }) {
        work.read.push(...read);
        work.written.push(...written);
      },
    })) as string;
  return { tools, names: [...tools.keys()], work, call };
}

/** A zombie has ended, though a container with no init never reaps it. */
export function isRunning(pid: number | string) {
  if (process.platform === 'linux') {
    try {
      return !/\) Z /.test(readFileSync(`/proc/${Number(pid)}/stat`, 'utf8'));
    } catch {
      return false;
    }
  }
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid).trim()], { encoding: 'utf8' });
  if (error) throw error;
  return /^\s*[^Z\s]/.test(stdout);
}

/** The ways that editors and Windows save one text. */
export const SAVED_AS = {
  'CRLF line ends': (text: string) => text.replaceAll('\n', '\r\n'),
  'a byte-order mark': (text: string) => `\uFEFF${text}`,
  'UTF-16': (text: string) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'trailing spaces': (text: string) => text.replace(/(---|[,{\d])\n(?!tools)/g, '$1  \n'),
  'blank lines around it': (text: string) => `\n${text}\n\n`,
  tabs: (text: string) => text.replace(/^ +/gm, '\t'),
};
