import type { BudgetAnswer, BudgetInput, Purpose } from '../core/activity-types.ts';
import { LEAST_STEP_OUTPUT, leastReserve, type Terms, type Verdict } from '../core/budget-policy.ts';
import { EMPTY_REF, type ContextLog } from '../core/context-log.ts';
import { liveChildren } from '../core/state-queries.ts';
import { localActivity } from './activities.ts';
import type { Agent } from './agent.ts';
import { withholdUnreadable } from './attachments.ts';
import { compactionThreshold } from './compaction.ts';

/** `again` means that the agent has asked for more, or that things changed meanwhile: go round the loop. */
export type Affordable = Exclude<Verdict, { kind: 'draw' }> | { kind: 'compact' } | { kind: 'again' };

export function budgetInput(
  agent: Agent,
  request: ContextLog,
  purpose: Purpose,
  terms?: Partial<Terms>,
): BudgetInput {
  const { state, ledger, profile } = agent;
  const { ref, tokens, bytes } = request.has(state.count.ref)
    ? state.count
    : { ref: EMPTY_REF, tokens: 0, bytes: 0 };
  return {
    ...agent.caller,
    terms: {
      tariff: profile.tariff,
      available: ledger.available,
      reserve: {
        reports: liveChildren(state).length + state.edges.length,
        max: state.limits.maxReportReserve,
      },
      spare: state.ledger.refused ? 0 : leastReserve(profile.tariff),
      outputCap: profile.outputCap,
      leastOutput: LEAST_STEP_OUTPUT,
      canDraw: !state.ledger.refused,
      ...terms,
    },
    tail: request.tail(ref),
    tailBytes: request.bytes - bytes,
    counted: { tokens, bytes },
    compactAbove: purpose === 'step' ? compactionThreshold(agent) : undefined,
  };
}

/** All that an answer depends on, besides the request. */
const questionOf = ({ terms, counted, compactAbove }: BudgetInput): string =>
  JSON.stringify([terms, counted, compactAbove]);

/** The answer that came with the last step's reads, if it is to this very question. */
function earlyAnswer(agent: Agent, request: ContextLog, input: BudgetInput): BudgetAnswer | undefined {
  const early = agent.earlyCheck;
  agent.earlyCheck = undefined;
  const same = early?.request.hash === request.ref.hash && questionOf(early.input) === questionOf(input);
  return same ? early.answer : undefined;
}

/** Has the budget activity price a request, and applies its answer. After `go`, the hold is taken. */
export async function afford(
  agent: Agent,
  request: ContextLog,
  purpose: Purpose,
  terms?: Partial<Terms>,
): Promise<Affordable> {
  const { state, ledger } = agent;
  const ending = state.run?.ending;
  const input = budgetInput(agent, request, purpose, terms);
  const answer = earlyAnswer(agent, request, input) ?? (await localActivity(agent, 'checkBudget', input));

  if (answer.kind === 'unreadable') {
    withholdUnreadable(agent, answer.files);
    return { kind: 'again' };
  }
  if (state.run?.ending !== ending) return { kind: 'again' };
  if (answer.kind === 'go' && !ledger.beginCall(answer.hold, answer.reserve)) return { kind: 'again' };
  if (answer.kind !== 'draw') return answer;
  ledger.request(answer, Date.now());
  return { kind: 'again' };
}
