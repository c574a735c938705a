import { callId } from '../core/ids.ts';
import type { Entry } from '../core/messages.ts';
import type { TranscriptMessage, TranscriptPart } from '../core/status.ts';
import { hasCode, type Remote } from './remote.ts';

function partsOf({ id = '', message }: Entry): TranscriptPart[] {
  let calls = 0;
  return message.content.flatMap((part): TranscriptPart[] => {
    switch (part.type) {
      case 'text':
      case 'reasoning':
        return [{ type: part.type, text: part.text }];
      case 'file':
        return [{ type: 'file', ref: part.ref, mediaType: part.mediaType, filename: part.filename }];
      case 'tool-call':
        return [{ type: 'tool-call', callId: callId(id, calls++), tool: part.toolName, input: part.input }];
      case 'tool-result': {
        const { type, value } = part.output;
        return [
          {
            type: 'tool-result',
            callId: callId(id, calls++),
            tool: part.toolName,
            output: value,
            isError: type === 'error-text',
          },
        ];
      }
      case 'custom':
        return [];
    }
  });
}

function transcriptMessage(entry: Entry): TranscriptMessage {
  const { source, run, id, message } = entry;
  const parts = partsOf(entry);
  const texts = parts.flatMap((part) =>
    part.type === 'text' ? part.text : part.type === 'tool-result' ? part.output : [],
  );
  return {
    role: message.role,
    source,
    run,
    ...(source === 'human' && id && { id }),
    text: texts.join(message.role === 'tool' ? '\n' : ''),
    parts,
  };
}

/** Every message, compacted ones too. Those that an execution no longer holds come from the one before it. */
export async function readTranscript(remote: Remote): Promise<TranscriptMessage[]> {
  const newest = await remote.query('transcript', null);
  let { entries, previousRunId } = newest;
  const missing = (): number => entries[0]?.seq ?? newest.next;
  while (missing() > 0 && previousRunId) {
    const earlier = await remote
      .query('transcript', missing(), { runId: previousRunId })
      .catch((error: unknown) => {
        if (hasCode(error, 'unknown_thread')) return undefined;
        throw error;
      });
    entries = [...(earlier?.entries ?? []), ...entries];
    previousRunId = earlier?.previousRunId;
  }
  const messages = entries.map(transcriptMessage);
  if (missing() === 0) return messages;
  const text = `${missing()} earlier messages are past the namespace's retention.`;
  return [{ role: 'user', source: 'retention', run: 0, text, parts: [{ type: 'text', text }] }, ...messages];
}
