import type { ThreadUIChunk, ThreadUIMessage } from './types.ts';

/** What `useChat` makes of the chunks of a reply whose texts come whole. It is here so that `ai` is not loaded. */
export function partsOf(chunks: ThreadUIChunk[]): ThreadUIMessage['parts'] {
  const parts = new Map<string, object>();
  const approvals = new Map<string, string>();
  const merge = (key: string, fields: object): void => void parts.set(key, { ...parts.get(key), ...fields });
  for (const [index, chunk] of chunks.entries()) {
    const key = 'toolCallId' in chunk ? chunk.toolCallId : `part ${index}`;
    switch (chunk.type) {
      case 'start-step':
        merge(key, { type: 'step-start' });
        break;
      case 'text-delta':
        merge(key, { type: 'text', text: chunk.delta, state: 'done' });
        break;
      case 'data-subagent':
      case 'data-outcome':
        merge(chunk.id ?? key, chunk);
        break;
      case 'tool-input-available': {
        const { toolName, ...call } = chunk;
        merge(key, { ...call, type: `tool-${toolName}`, state: 'input-available' });
        break;
      }
      case 'tool-approval-request':
        approvals.set(chunk.approvalId, key);
        merge(key, { state: 'approval-requested', approval: { id: chunk.approvalId } });
        break;
      case 'tool-approval-response': {
        const { approvalId: id, approved, reason } = chunk;
        merge(approvals.get(id) ?? key, { state: 'approval-responded', approval: { id, approved, reason } });
        break;
      }
      case 'tool-output-available':
        merge(key, { state: 'output-available', output: chunk.output });
        break;
      case 'tool-output-error':
        merge(key, { state: 'output-error', errorText: chunk.errorText });
        break;
      case 'tool-output-denied':
        merge(key, { state: 'output-denied' });
        break;
      default:
    }
  }
  return [...parts.values()] as ThreadUIMessage['parts'];
}
