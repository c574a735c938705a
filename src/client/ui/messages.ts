import type { AgentEvent } from '../../core/events.ts';
import type { FileReference, TranscriptMessage } from '../../core/status.ts';
import { readEvents } from '../read-events.ts';
import { hasCode, type Remote } from '../remote.ts';
import { readTranscript } from '../transcript.ts';
import { partsOf } from './parts.ts';
import { Reply, replyId } from './reply.ts';
import type { ChildName } from './subagent-parts.ts';
import type { ThreadUIChunk, ThreadUIMessage } from './types.ts';

export interface UIMessagesOptions {
  /** Where the browser gets a file. Default: its `ref`. */
  fileUrl?: (file: FileReference) => string;
}

interface Exchange {
  id: string;
  text: string;
  files?: FileReference[];
  chunks: ThreadUIChunk[];
}

function fromEvents(threadId: string, events: AgentEvent[]): Exchange[] {
  const exchanges: Exchange[] = [];
  const children = new Map<string, ChildName>();
  let open: { reply: Reply; chunks: ThreadUIChunk[] }[] = [];
  for (const event of events) {
    for (const { reply, chunks } of open) chunks.push(...reply.take(event));
    if (event.type === 'child_started') children.set(event.childId, { ...event, id: event.childId });
    if (event.type !== 'message') continue;
    const reply = new Reply(threadId);
    const chunks = reply.inherit(event.liveChildren.flatMap((id) => children.get(id) ?? []));
    exchanges.push({ id: event.messageId, text: event.text, files: event.files, chunks });
    open = [...open.filter((each) => !each.reply.over), { reply, chunks }];
  }
  return exchanges;
}

/** The words alone, for messages whose events are past retention but which the thread still holds. */
function fromTranscript(transcript: TranscriptMessage[], before: string | undefined): Exchange[] {
  const exchanges: Exchange[] = [];
  for (const { source, id = '', text, parts } of transcript) {
    if (source === 'human' && id === before) break;
    if (source === 'human')
      exchanges.push({ id, text, files: parts.filter((part) => part.type === 'file'), chunks: [] });
    if (source === 'model' && text !== '')
      exchanges.at(-1)?.chunks.push({ type: 'start-step' }, { type: 'text-delta', id, delta: text });
  }
  return exchanges;
}

async function readExchanges(remote: Remote): Promise<Exchange[]> {
  const answers = await readEvents(remote, 0);
  const events = answers.flatMap((answer) => answer.events.map(({ event }) => event));
  const exchanges = fromEvents(remote.id, events);
  if (answers[0]?.first === 0) return exchanges;
  return [...fromTranscript(await readTranscript(remote), exchanges[0]?.id), ...exchanges];
}

export async function readUIMessages(
  remote: Remote,
  verify: () => Promise<void>,
  { fileUrl = ({ ref }) => ref }: UIMessagesOptions,
): Promise<ThreadUIMessage[]> {
  const exchanges = await verify()
    .then(() => readExchanges(remote))
    .catch((error: unknown) => {
      if (hasCode(error, 'unknown_thread')) return [];
      throw error;
    });
  return exchanges.flatMap(({ id, text, files = [], chunks }): ThreadUIMessage[] => {
    const parts: ThreadUIMessage['parts'] = files.map((file) => ({
      type: 'file',
      url: fileUrl(file),
      mediaType: file.mediaType,
      filename: file.filename,
    }));
    if (text !== '') parts.push({ type: 'text', text });
    const asked: ThreadUIMessage = { id, role: 'user', parts };
    return chunks.length > 0
      ? [asked, { id: replyId(id), role: 'assistant', parts: partsOf(chunks) }]
      : [asked];
  });
}
