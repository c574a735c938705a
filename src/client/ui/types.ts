import type { UIMessage, UIMessageChunk } from 'ai';
import type { Result } from '../../core/result.ts';

export interface SubagentProgress {
  agent: string;
  /** The start of its task. */
  task: string;
  /** 1 for a child of the thread. */
  depth: number;
  /** `continued` means that the next reply shows it from here on. */
  state: 'running' | 'continued' | Result['status'];
  toolCalls: number;
  /** While it runs: the tool that it called last. */
  tool?: string;
  report?: string;
}

type DataParts = {
  subagent: SubagentProgress;
  /** A run of the thread that did not complete. */
  outcome: Pick<Result, 'status' | 'stopReason'>;
};

/** For `useChat<ThreadUIMessage>()`. */
export type ThreadUIMessage = UIMessage<unknown, DataParts>;
export type ThreadUIChunk = UIMessageChunk<unknown, DataParts>;
