import type { Failure } from '../core/activity-types.ts';
import type { Run } from '../core/state.ts';
import { oneLine } from '../core/text.ts';
import type { Agent } from './agent.ts';
import { withholdRefused } from './attachments.ts';
import { beginEnding } from './ending.ts';

const MAX_OVERFLOWS = 5;
const MAX_BACKOFF = 60;

/** Decides what follows a failed attempt. Every retry goes round the loop, and so through the budget activity. */
export function takeFailure(agent: Agent, run: Run, { cause, error, retryAfter }: Failure): void {
  const { providerOutage, retryDelay } = agent.state.limits;
  if (run.ending) return;
  if (cause === 'overflow' && ++run.overflows <= MAX_OVERFLOWS) {
    run.mustCompact = true;
    return;
  }
  if (cause === 'fatal' || cause === 'overflow') {
    withholdRefused(agent, oneLine(error, 300));
    return beginEnding(agent, 'provider_error', { error });
  }

  const now = Date.now();
  const { since, count } = run.retry ?? { since: now, count: 0 };
  // Jitter keeps the agents of a tree from all coming back at once.
  const backoff = Math.ceil(retryDelay * Math.min(2 ** count, MAX_BACKOFF) * (0.75 + Math.random() / 2));
  const giveUpAt = since + providerOutage;
  if (now >= giveUpAt || now + (retryAfter ?? 0) > giveUpAt) {
    const waited = `Gave up after ${count + 1} attempts, as waiting on would pass providerOutage.`;
    return beginEnding(agent, 'provider_error', { error: `${error} ${waited}` });
  }
  run.stale ||= cause === 'repriced';
  const wait = retryAfter === undefined ? backoff : Math.max(retryAfter, count === 0 ? 0 : backoff);
  run.retry = { since, count: count + 1, at: Math.min(now + wait, giveUpAt) };
}
