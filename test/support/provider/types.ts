import type { ProviderRequest } from './request.ts';

export const FORMATS = ['anthropic', 'responses', 'chat'] as const;
export type Format = (typeof FORMATS)[number];

/** The classes do not overlap. */
export interface Tokens {
  input: number;
  cachedInput: number;
  cacheWrite: number;
  output: number;
}

export interface Reasoning {
  text: string;
  /** Anthropic's signature, or OpenAI's encrypted content. */
  signature?: string;
}

export interface ToolCall {
  id: string;
  name: string;
  /** JSON text. */
  arguments: string;
}

/** The same in every format: each part of a user's turn, and each tool result, is a message of its own. */
export interface Message {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  /** On a tool result. */
  callId?: string;
  /** An image or document, as it was on the wire. */
  file?: unknown;
  toolCalls?: ToolCall[];
  reasoning?: Reasoning[];
  /** Whether it carried Anthropic's `cache_control`. */
  breakpoint?: boolean;
}

export interface Prompt {
  system: string;
  systemBreakpoint?: boolean;
  messages: Message[];
  tools: { name: string; description?: string; schema: unknown }[];
  /** `auto`, `none`, `required` or a tool's name. */
  toolChoice: string;
  maxTokens?: number;
}

export interface HttpError {
  status: number;
  message?: string;
  /** Such as `insufficient_quota`. */
  code?: string;
  headers?: Record<string, string>;
}

export interface ReplyOptions {
  /** A list gives the deltas one by one. */
  text?: string | string[];
  /** `arguments` is sent as it is, in place of `input`. */
  toolCalls?: { name: string; input?: unknown; arguments?: string; id?: string }[];
  reasoning?: Reasoning;
  finish?: Finish;
  /** What to bill and report in place of the count. With `null` the count is billed and nothing is reported. */
  usage?: Partial<Tokens> | null;
  error?: HttpError;
  /** Drops the connection, ends the body early, goes silent, or sends an error event. */
  fault?: 'cut' | 'end' | 'stall' | 'error';
  /** The deltas sent before the fault. Default: 1. */
  faultAfter?: number;
  /** Milliseconds before each delta, or a function that is awaited before each, from 0. */
  pace?: number | ((delta: number) => unknown);
}

export type Finish = 'stop' | 'tool-calls' | 'length' | 'content-filter';
export type Reply = string | ReplyOptions;
export type Respond = (request: ProviderRequest) => Reply | Promise<Reply>;

/** A reply once it has been cut to the output cap and counted. */
export interface Answer {
  id: string;
  model: string;
  reasoning?: Required<Reasoning>;
  deltas: string[];
  toolCalls: ToolCall[];
  finish: Finish;
  usage?: Tokens;
}

/** One server-sent event. `delta` is the output that it carries. */
export interface WireEvent {
  data: Record<string, unknown> | '[DONE]';
  delta?: string;
}

// oxlint-disable-next-line typescript/no-explicit-any -- JSON in a provider's own format
export type Body = any;

export interface Wire {
  path: string;
  /** Throws a `Refusal` for a request that the real provider would not take. */
  parse(body: Body): Prompt;
  events(answer: Answer, body: Body): Iterable<WireEvent>;
  /** The reply to a request that does not stream. */
  whole?(answer: Answer): unknown;
  error(error: HttpError): Record<string, unknown>;
  tooLong(tokens: number, window: number): HttpError;
}

export class Refusal extends Error {}
