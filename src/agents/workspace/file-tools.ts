import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { workspaceTool, type WorkspaceContext } from './workspace-tool.ts';

const PAGE_LINES = 2_000;
/** Usually under the default ceiling on a tool's result, so that a page is not clipped in the middle. */
const PAGE_CHARACTERS = 28_000;

const filePath = z.string().min(1).describe('Relative to the workspace.');

export const readFile = workspaceTool({
  description: 'Read a text file in the workspace. A long file comes in pages.',
  inputSchema: z.object({
    path: filePath,
    offset: z.int().min(0).optional().describe('The first line to read, counted from 1.'),
    limit: z.int().min(1).optional().describe('How many lines to read.'),
  }),
  effect: 'read',
  async execute({ path: given, offset, limit = PAGE_LINES }, context) {
    const path = await context.workspace.resolve(given);
    const data = await context.workspace.read(path);
    if (!data) throw new Error(`${given} does not exist.`);
    if (data.includes(0)) throw new Error(`${given} is binary, or text that is not UTF-8.`);
    const text = page(new TextDecoder().decode(data), offset || 1, limit);
    context.record({ read: [path] });
    return text;
  },
});

function page(text: string, first: number, limit: number): string {
  if (text === '') return '[The file is empty.]';
  let [start, end, last, total] = [0, 0, 0, 0];
  for (let at = 0; at < text.length;) {
    const next = text.indexOf('\n', at) + 1 || text.length;
    if (++total === first) start = at;
    if (total === first || (total > first && total < first + limit && next - start <= PAGE_CHARACTERS)) {
      [end, last] = [next, total];
    }
    at = next;
  }
  if (first > total) throw new Error(`The file has only ${total} lines.`);
  const more = last < total ? `[Lines ${first}-${last} of ${total}. Go on with offset ${last + 1}.]` : '';
  return text.slice(start, end) + more;
}

export const writeFile = workspaceTool({
  description: 'Create a file in the workspace, or replace all of it. To change a part, use edit_file.',
  inputSchema: z.object({ path: filePath, content: z.string() }),
  effect: 'write',
  execute: ({ path, content }, context) => change(path, context, () => content),
});

export const editFile = workspaceTool({
  description: 'Replace exact text in a file. The text must occur once, unless replace_all is set.',
  inputSchema: z.object({
    path: filePath,
    old_string: z.string().min(1),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  }),
  effect: 'write',
  execute: ({ path, old_string, new_string, replace_all }, context) =>
    change(path, context, (data) => {
      if (!data) throw new Error(`${path} does not exist. Create it with write_file.`);
      if (!isUtf8(data)) throw new Error(`${path} is not UTF-8, so an edit would damage it.`);
      const text = Buffer.from(data).toString();
      // Models write LF whatever the file holds.
      const crlf = text.includes('\r\n') && !(/(?<!\r)\n/.test(text) && text.includes(old_string));
      const asInFile = (part: string) => (crlf ? part.replace(/\r?\n/g, '\r\n') : part);
      const parts = text.split(asInFile(old_string));
      if (parts.length === 1)
        throw new Error(`old_string is not in ${path}. Read the file and copy it exactly.`);
      if (parts.length > 2 && !replace_all) {
        throw new Error(
          `old_string occurs ${parts.length - 1} times in ${path}. Add the text around it, or set replace_all.`,
        );
      }
      return parts.join(asInFile(new_string));
    }),
});

/** The newest change to each file. A step's calls run together, and two edits must not undo each other. */
const queues = new Map<string, Promise<unknown>>();

async function change(
  given: string,
  context: WorkspaceContext,
  rewrite: (old: Uint8Array | undefined) => string,
): Promise<string> {
  const { workspace, abortSignal } = context;
  const path = await workspace.resolve(given);
  const apply = async () => {
    const old = await workspace.read(path);
    const data = Buffer.from(rewrite(old));
    if (old && data.equals(old)) return `${path} is unchanged: it already holds this text.`;
    abortSignal.throwIfAborted();
    await workspace.write(path, data);
    context.record({ written: [path] });
    return `${old ? 'Changed' : 'Created'} ${path}.`;
  };
  const key = `${workspace.id}\0${path}`;
  const turn = (queues.get(key) ?? Promise.resolve()).then(apply, apply);
  queues.set(key, turn);
  return turn.finally(() => queues.get(key) === turn && queues.delete(key));
}
