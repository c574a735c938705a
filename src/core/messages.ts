import type { Json } from './json.ts';
import type { FileReference, Source } from './status.ts';

/** `read` may run again freely, `idempotent` runs again with the same key, and `write` starts at most once. */
export type Effect = 'read' | 'idempotent' | 'write';

/** A tool as the model is told of it, with the rules that it had at that time. */
export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: object;
  effect?: Effect;
  approval?: boolean;
}

/** A provider's own fields, such as the signature of a thought. They go back verbatim. */
interface Metadata {
  providerOptions?: Record<string, Record<string, Json | undefined>>;
}

export interface TextPart extends Metadata {
  type: 'text';
  text: string;
}

export interface ToolCallPart extends Metadata {
  type: 'tool-call';
  toolCallId: string;
  toolName: string;
  input: unknown;
}

export interface ToolResultPart {
  type: 'tool-result';
  toolCallId: string;
  toolName: string;
  output: { type: 'text' | 'error-text'; value: string };
}

/** Why the model gets a note in place of a file. */
export interface Withheld {
  cause: string;
  refused?: true;
}

export type FilePart = { type: 'file'; withheld?: Withheld } & FileReference;

export type UserPart = TextPart | FilePart;

export type AssistantPart =
  | TextPart
  | ToolCallPart
  | ({ type: 'reasoning'; text: string } & Metadata)
  | ({ type: 'custom'; kind: `${string}.${string}` } & Metadata);

/** The first message of every request. */
export interface Head {
  role: 'system';
  content: string;
  tools: ToolSpec[];
}

export type Turn =
  | { role: 'user'; content: UserPart[] }
  | { role: 'assistant'; content: AssistantPart[] }
  | { role: 'tool'; content: ToolResultPart[] };

export type Message = Head | Turn;

/** A message in an agent's context, with what the model is not sent. */
export interface Entry {
  seq: number;
  run: number;
  source: Source;
  /** A human message's id, or the number of the model call that a reply or its tool results belong to. */
  id?: string;
  message: Turn;
}

export function userText(text: string): Turn {
  return { role: 'user', content: [{ type: 'text', text }] };
}

export function toolMessage(
  results: { toolCallId: string; tool: string; text: string; isError: boolean }[],
): Turn {
  const content = results.map(({ toolCallId, tool, text, isError }): ToolResultPart => ({
    type: 'tool-result',
    toolCallId,
    toolName: tool,
    output: { type: isError ? 'error-text' : 'text', value: text },
  }));
  return { role: 'tool', content };
}

export function filesOf(message: Message): FilePart[] {
  return message.role === 'user' ? message.content.filter((part) => part.type === 'file') : [];
}

export function hasFiles({ message }: { message: Message }): boolean {
  return message.role === 'user' && message.content.some((part) => part.type === 'file');
}

export function textOf(parts: Turn['content']): string {
  return parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
}

/** Signed reasoning is bound to all that came before it, so it must go when any of that changes. */
export function withoutReasoning(message: Turn): Turn {
  if (message.role !== 'assistant') return message;
  const content = message.content
    .filter((part) => part.type === 'text' || part.type === 'tool-call')
    .map((part) => ({ ...part, providerOptions: undefined }));
  return { role: 'assistant', content };
}
