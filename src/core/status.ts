import type { Result, Usage } from './result.ts';

/** A number is a lifetime total of weighted tokens. */
export type Budget =
  number | { tokens: number; per?: 'message' | 'thread' } | { usd: number; per?: 'message' | 'thread' };

export interface BudgetStatus {
  unit: 'tokens' | 'usd';
  per: 'message' | 'thread';
  /** The pool: for a budget per message, the pool since the last human message. */
  total: number;
  spent: number;
  remaining: number;
}

export interface Approval {
  id: string;
  agentId: string;
  tool: string;
  input: unknown;
}

/** `waiting` means for children or for budget. */
export type LiveState = 'running' | 'waiting' | 'awaiting_approval';
export type ThreadState = LiveState | 'idle' | 'stopped' | 'closed';

export interface ChildStatus {
  id: string;
  agent: string;
  /** The start of its task. */
  task: string;
  state: LiveState | Result['status'];
  /** This agent and all below it. */
  usage: Usage;
  /** Its ceiling, in the unit of the thread's budget. */
  ceiling?: number;
  /** Its newest result. */
  result?: Result;
  children: ChildStatus[];
}

export interface ThreadStatus {
  id: string;
  agent: string;
  state: ThreadState;
  /** The whole tree, over the thread's life. */
  usage: Usage;
  budget: BudgetStatus;
  approvals: Approval[];
  children: ChildStatus[];
  /** The newest result of the thread itself. */
  result?: Result;
  /** Children's results that the thread keeps, unread, until a human writes. */
  parked: Result[];
  /** Why the newest malformed or refused signals were not taken. */
  rejected: string[];
}

/** A file that a message refers to. The worker's `resolveFile` gives its bytes. */
export interface FileReference {
  ref: string;
  mediaType: string;
  filename?: string;
}

/** Where a message in an agent's context came from. */
export type Source = 'human' | 'parent' | 'model' | 'tools' | 'result' | 'notice' | 'summary';

export type TranscriptPart =
  | { type: 'text' | 'reasoning'; text: string }
  | ({ type: 'file' } & FileReference)
  | { type: 'tool-call'; callId: string; tool: string; input: unknown }
  | { type: 'tool-result'; callId: string; tool: string; output: string; isError: boolean };

export interface TranscriptMessage {
  role: 'user' | 'assistant' | 'tool';
  /** `retention` marks the place before which Temporal no longer has the messages. */
  source: Source | 'retention';
  /** The id that a human's message was sent with. */
  id?: string;
  /** The number of the run that it belongs to. */
  run: number;
  /** Its text parts and tool results, joined. */
  text: string;
  parts: TranscriptPart[];
}
