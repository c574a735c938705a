import type { ResolvedFile, Scope } from '../agents/definitions.ts';
import type { Unreadable } from '../core/activity-types.ts';
import { canonicalJson } from '../core/json.ts';
import { MIB } from '../core/limits.ts';
import { filesOf, type Message } from '../core/messages.ts';
import { untilAborted } from '../core/racing.ts';
import type { FileReference } from '../core/status.ts';
import { oneLine } from '../core/text.ts';
import type { Host } from './host.ts';
import { retried } from './lookups.ts';
import { safeMessage } from './redaction.ts';
import { cautiousCount } from './tokens.ts';

const MAX_FILE_BYTES = 32 * MIB;
const RESOLVE_TIMEOUT = 30_000;
/** Providers scale an image down to a size that costs at most about this, and read a page as an image and its text. */
const IMAGE_TOKENS = 5_000;
const PAGE_TOKENS = 5_000;
/** For a PDF whose pages are hidden in compressed streams, and for sound and video. */
const BYTES_PER_PAGE = 20_000;

export type Files = Map<FileReference, ResolvedFile>;

export function isText({ mediaType }: FileReference): boolean {
  return /^text\/|^application\/(json|xml|yaml)\b/.test(mediaType);
}

async function readFile({ catalog, files }: Host, file: FileReference, scope: Scope): Promise<ResolvedFile> {
  const { resolveFile } = catalog.config;
  if (!resolveFile) throw new Error("the worker's config has no resolveFile");
  const key = canonicalJson([scope, file.ref]);
  const known = files.get(key);
  if (known) return known;
  const { ref, mediaType, filename } = file;
  const resolved = await untilAborted(
    AbortSignal.timeout(RESOLVE_TIMEOUT),
    retried(() => resolveFile({ ref, mediaType, filename }, scope)),
  );
  if (resolved.data.length > MAX_FILE_BYTES) throw new Error('it is larger than 32 MiB, which is the limit');
  files.set(key, resolved);
  return resolved;
}

async function tokensOf(file: FileReference, { data, tokens }: ResolvedFile): Promise<number> {
  if (tokens !== undefined) return tokens;
  if (file.mediaType.startsWith('image/')) return IMAGE_TOKENS;
  if (isText(file))
    return cautiousCount([
      { role: 'user', content: [{ type: 'text', text: new TextDecoder().decode(data) }] },
    ]);
  const pages = Buffer.from(data)
    .toString('latin1')
    .match(/\/Type\s*\/Page\b/g)?.length;
  return (pages ?? Math.ceil(data.length / BYTES_PER_PAGE)) * PAGE_TOKENS;
}

/** The files that these messages send, and those that cannot be read. */
export async function readFiles(
  host: Host,
  messages: Message[],
  scope: Scope,
): Promise<{ files: Files; unreadable: Unreadable[] }> {
  const files: Files = new Map();
  const unreadable: Unreadable[] = [];
  const sent = messages.flatMap(filesOf).filter((file) => !file.withheld);
  await Promise.all(
    sent.map((file) =>
      readFile(host, file, scope).then(
        (resolved) => files.set(file, resolved),
        (error: unknown) => unreadable.push({ ref: file.ref, cause: oneLine(safeMessage(error), 300) }),
      ),
    ),
  );
  return { files, unreadable };
}

/** A bound on what these files cost as input. */
export async function fileTokens(files: Files): Promise<number> {
  let total = 0;
  for (const [file, resolved] of files) total += await tokensOf(file, resolved);
  return total;
}
