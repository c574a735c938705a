/** Tokens by class. The classes do not overlap: `input` is what was neither read from nor written to a cache. */
export interface Usage {
  input: number;
  cachedInput: number;
  cacheWrite: number;
  output: number;
  weighted: number;
  /** Present when the price of a model that was used is known. */
  usd?: number;
  /** Whether any part is a cautious estimate, because a provider did not say what it billed. */
  estimated: boolean;
}

export const STATUSES = ['completed', 'partial', 'failed', 'cancelled'] as const;

export const STOP_REASONS = [
  'finished',
  'budget',
  'time_limit',
  'step_limit',
  'wake_limit',
  'provider_error',
  'empty_reply',
  'invalid_output',
  'cancelled',
  'terminated',
  'internal_error',
] as const;
export type StopReason = (typeof STOP_REASONS)[number];

export interface Work {
  steps: number;
  toolCalls: number;
  read: string[];
  written: string[];
}

export interface Result<Output = unknown> {
  id: string;
  agent: string;
  status: (typeof STATUSES)[number];
  stopReason: StopReason;
  error?: string;
  /** Never blank. */
  report: string;
  reportSource: 'final_message' | 'report_turn' | 'recorded_work';
  /** Validated against the agent's schema. */
  output?: Output;
  /** What this agent did itself. */
  work: Work;
  /** This agent and all below it; for a thread, since the last human message. */
  usage: Usage;
  /** Set by `runAgents` where the result was cut to fit one payload. `AgentClient.results` reads it whole. */
  abridged?: true;
}

export function statusFor(reason: StopReason): Result['status'] {
  switch (reason) {
    case 'finished':
      return 'completed';
    case 'budget':
    case 'time_limit':
    case 'step_limit':
    case 'wake_limit':
      return 'partial';
    case 'cancelled':
      return 'cancelled';
    case 'provider_error':
    case 'empty_reply':
    case 'invalid_output':
    case 'terminated':
    case 'internal_error':
      return 'failed';
  }
}
