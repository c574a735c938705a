import type { Rates } from './limits.ts';
import type { Budget } from './status.ts';
import { MICRO, missRate, ratesAt, roundUp, type Tariff, type Unit } from './usage.ts';

export const DEFAULT_BUDGET = { tokens: 5_000_000, per: 'message' } as const;
export const DEFAULT_OUTPUT_CAP = 8_192;
/** The smallest output cap that a step is worth taking with. */
export const LEAST_STEP_OUTPUT = 1_024;
export const LEAST_RESERVE = 4_000;
/** The room that a reserve keeps for writing a report, and for reading each child's. */
export const REPORT_TOKENS = 1_000;
export const FIRST_GRANT = 32_000;
/** How much denser than our estimate a provider's tokenizer may be. */
export const CAUTION = 1.6;

export interface Pool {
  unit: Unit;
  per: 'message' | 'thread';
  /** In the ledger's unit. */
  amount: number;
}

export function poolOf(budget: Budget): Pool {
  if (typeof budget === 'number') return { unit: 'tokens', per: 'thread', amount: Math.floor(budget) };
  const per = budget.per ?? 'thread';
  return 'usd' in budget
    ? { unit: 'usd', per, amount: Math.round(budget.usd * MICRO) }
    : { unit: 'tokens', per, amount: Math.floor(budget.tokens) };
}

/** A ceiling in the tree's unit, converted so that it is never looser than what was asked for. */
export function ceilingIn(ceiling: Pool, { unit, weights, prices }: Tariff): number {
  if (ceiling.unit === unit) return ceiling.amount;
  const dollarsPerToken = (prices ?? []).flatMap(({ rates }) =>
    (['input', 'cacheWrite', 'output'] as const)
      .filter((key) => weights[key] > 0)
      .map((key) => rates[key] / weights[key]),
  );
  if (Math.max(0, ...dollarsPerToken) === 0) return Number.MAX_SAFE_INTEGER;
  return Math.floor(
    unit === 'usd'
      ? ceiling.amount * Math.min(...dollarsPerToken)
      : ceiling.amount / Math.max(...dollarsPerToken),
  );
}

function worstCost(input: number, output: number, rates: Rates): number {
  return roundUp(input * missRate(rates) + output * rates.output);
}

/** What a parent keeps back to read one child's report. */
export function readingReserve(tariff: Tariff): number {
  return worstCost(REPORT_TOKENS, 0, ratesAt(tariff, 0));
}

export function reserveFor(tariff: Tariff, contextTokens: number, children: number, max: number): number {
  const tokens = Math.min(Math.max(contextTokens + REPORT_TOKENS, LEAST_RESERVE), max);
  return (
    worstCost(tokens - REPORT_TOKENS, REPORT_TOKENS, ratesAt(tariff, 0)) + children * readingReserve(tariff)
  );
}

export function leastReserve(tariff: Tariff): number {
  return reserveFor(tariff, 0, 0, LEAST_RESERVE);
}

/** The least that a child can start with, and what it gets when the pool allows. */
export function firstGrant(
  tariff: Tariff,
  inputTokens: number,
  pool: number,
): { need: number; want: number } {
  const rates = ratesAt(tariff, 0);
  const need = leastReserve(tariff) + worstCost(inputTokens * CAUTION, LEAST_STEP_OUTPUT, rates);
  const usual = worstCost(FIRST_GRANT - DEFAULT_OUTPUT_CAP, DEFAULT_OUTPUT_CAP, rates);
  return { need, want: Math.max(need, usual, Math.floor(pool / 32)) };
}

export interface Terms {
  tariff: Tariff;
  /** All that the agent may use: its free balance and its reserve. */
  available: number;
  /** What must be left if the call costs its worst. */
  reserve: number;
  /** A second reserve, for one retry of the report, kept where it fits. */
  spare: number;
  outputCap: number;
  leastOutput: number;
  canDraw: boolean;
}

export interface Go {
  kind: 'go';
  hold: number;
  reserve: number;
  outputCap: number;
  /** The bound on the request that the hold was priced on. */
  inputTokens: number;
}

export type Verdict =
  | Go
  /** `full` and `least` are totals to have available: for the full output cap, and for the least. */
  | { kind: 'draw'; full: number; least: number; reserve: number }
  /** `inputRoom` is the largest request that would have been affordable. */
  | { kind: 'hand_back'; inputTokens: number; inputRoom: number };

export function decide(terms: Terms, inputTokens: number): Verdict {
  const { available, reserve, spare } = terms;
  const rates = ratesAt(terms.tariff, inputTokens);
  const cost = (output: number): number => worstCost(inputTokens, output, rates);
  const go = (outputCap: number): Go => {
    const hold = cost(outputCap);
    return {
      kind: 'go',
      hold,
      reserve: reserve + (hold + reserve + spare <= available ? spare : 0),
      outputCap,
      inputTokens,
    };
  };
  const leastOutput = Math.min(terms.leastOutput, terms.outputCap);
  const room = available - reserve;

  if (cost(terms.outputCap) <= room) return go(terms.outputCap);
  if (terms.canDraw)
    return {
      kind: 'draw',
      full: cost(terms.outputCap) + reserve,
      least: cost(leastOutput) + reserve,
      reserve,
    };
  if (cost(leastOutput) <= room)
    return go(Math.max(leastOutput, Math.floor((room - cost(0)) / rates.output)));
  const inputRoom = Math.floor((room - leastOutput * rates.output) / (missRate(rates) || 1));
  return { kind: 'hand_back', inputTokens, inputRoom };
}
