import { log } from '@temporalio/workflow';
import { oneLine } from '../core/text.ts';
import type { Agent } from './agent.ts';

const SHOWN = 10;

/** A signal has nobody to answer to, so one that is not taken is logged and shown. */
export function reject(agent: Agent, why: string, messageId?: string): void {
  const { state } = agent;
  const reason = oneLine(why, 500);
  log.warn('A signal was not taken', { reason });
  state.rejected = [...state.rejected, reason].slice(-SHOWN);
  agent.emit({ type: 'rejected', reason, messageId });
}
