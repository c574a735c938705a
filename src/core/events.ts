import type { Result, Usage } from './result.ts';
import type { Approval, FileReference } from './status.ts';

/** Why a run began: a human's message, a wake for a child's result, or a parent's task or follow-up. */
export type Provenance = 'human' | 'system' | 'parent';

/** What an agent's workflow remembers. `call` numbers its model calls, retries included. */
export type AgentEvent =
  | { type: 'message'; messageId: string; text: string; files?: FileReference[]; liveChildren: string[] }
  | { type: 'rejected'; reason: string; messageId?: string }
  | { type: 'run_started'; run: number; provenance: Provenance }
  | { type: 'model_started'; call: number; purpose: 'step' | 'report' | 'compaction' }
  | { type: 'model_finished'; call: number; text: string; usage: Usage }
  | { type: 'model_failed'; call: number; error: string; usage: Usage }
  | { type: 'tool_call'; callId: string; tool: string; input: unknown }
  | { type: 'tool_result'; callId: string; tool: string; output: string; isError: boolean }
  | { type: 'approval_requested'; callId: string; approval: Approval }
  | {
      type: 'approval_answered';
      callId: string;
      approvalId: string;
      approved: boolean;
      by?: string;
      reason?: string;
    }
  | { type: 'child_started'; childId: string; agent: string; task: string; mode: 'blocking' | 'background' }
  | { type: 'child_settled'; childId: string; result: Result }
  | { type: 'notice'; text: string }
  | { type: 'run_finished'; run: number; result: Result }
  /** On the thread: nothing runs, waits for approval or will wake it. */
  | { type: 'settled' }
  | { type: 'closed' };

/** What a watcher adds, from the heartbeats of a model call. */
export type TextEvent =
  | { type: 'text'; call: number; delta: string }
  /** Drop the text of this call: it failed. */
  | { type: 'text_reset'; call: number };

export type ThreadEvent = (AgentEvent | TextEvent) & {
  /** The thread's id, or a child's. */
  agentId: string;
  /** Milliseconds since the epoch. */
  at: number;
  /** Pass it as `after` to go on from the next event. */
  cursor: string;
};
