import type { ResolvedFile, Scope } from '../agents/definitions.ts';
import { canonicalJson } from '../core/json.ts';
import { MIB } from '../core/limits.ts';
import type { Message } from '../core/messages.ts';
import type { FileReference } from '../core/status.ts';
import type { Host } from './host.ts';
import { untilAborted } from '../core/racing.ts';
import { cautiousCount } from './tokens.ts';

const MAX_FILE_BYTES = 32 * MIB;
const RESOLVE_TIMEOUT = 30_000;
/** Providers scale an image down to a size that costs at most about this, and read a page as an image and its text. */
const IMAGE_TOKENS = 5_000;
const PAGE_TOKENS = 5_000;
/** For a PDF whose pages are hidden in compressed streams, and for sound and video. */
const BYTES_PER_PAGE = 20_000;

export function isText({ mediaType }: FileReference): boolean {
  return /^text\/|^application\/(json|xml|yaml)\b/.test(mediaType);
}

export async function readFile(
  { catalog, files }: Host,
  file: FileReference,
  scope: Scope,
): Promise<ResolvedFile> {
  const { resolveFile } = catalog.config;
  if (!resolveFile) throw new Error("the worker's config has no resolveFile");
  const key = canonicalJson([scope, file.ref]);
  const known = files.get(key);
  if (known) return known;
  const { ref, mediaType, filename } = file;
  const resolved = await untilAborted(
    AbortSignal.timeout(RESOLVE_TIMEOUT),
    Promise.resolve(resolveFile({ ref, mediaType, filename }, scope)),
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

/** A bound on what the files in these messages cost as input. One that cannot be read now may be by the call. */
export async function fileTokens(host: Host, messages: Message[], scope: Scope): Promise<number> {
  const files = messages.flatMap((message) =>
    message.role === 'user' ? message.content.filter((part) => part.type === 'file') : [],
  );
  const counts = await Promise.all(
    files.map((file) =>
      readFile(host, file, scope).then(
        (resolved) => tokensOf(file, resolved),
        () => IMAGE_TOKENS,
      ),
    ),
  );
  return counts.reduce((sum, count) => sum + count, 0);
}
