import { pacingNotice } from './prompts/notices.ts';
import type { AgentState, Run } from './state.ts';
import { missRate, ratesAt } from './usage.ts';

/** The highest reminder that a share has reached. */
export function reminderAt(share: number, reminders: number[]): number {
  return Math.max(0, ...reminders.filter((reminder) => share >= reminder));
}

/** The limit that an agent's own spending is measured against, and where the measuring starts. */
export function ownLimit({ ledger, poolBase }: AgentState): { base: number; size: number } | undefined {
  if (ledger.root) return { base: poolBase, size: ledger.granted - poolBase };
  return ledger.ceiling === undefined ? undefined : { base: 0, size: ledger.ceiling };
}

/** One notice for all the reminders that the coming request crosses. It notes them as told. */
export function takePacingNotice(
  state: AgentState,
  run: Run,
  seen: { spent: number; newTokens: number; now: number },
): string | undefined {
  const { profile, count } = state;
  if (!profile) return undefined;
  const rates = ratesAt(profile.tariff, count.tokens);
  const coming =
    seen.newTokens * missRate(rates) + count.tokens * (count.cached ? rates.cachedInput : rates.input);
  const limit = ownLimit(state);
  const shares: AgentState['told'] = {
    budget: limit ? (seen.spent - limit.base + coming) / limit.size : 0,
    pool: state.ledger.root ? 0 : state.poolShare,
    steps: profile.maxSteps ? (run.steps + 1) / profile.maxSteps : 0,
    time: profile.timeLimit ? (seen.now - run.startedAt) / profile.timeLimit : 0,
  };
  const crossed: Partial<AgentState['told']> = {};
  for (const key of Object.keys(shares) as (keyof typeof shares)[]) {
    const reminder = reminderAt(shares[key], state.limits.reminders);
    if (reminder > state.told[key]) state.told[key] = crossed[key] = reminder;
  }
  return Object.keys(crossed).length > 0 ? pacingNotice(crossed) : undefined;
}
