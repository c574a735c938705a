import { hash } from './hash.ts';
import type { Rates } from './limits.ts';
import type { Usage } from './result.ts';
import { formatNumber } from './text.ts';

/** A ledger counts weighted tokens, or millionths of a dollar, so that its sums are exact. */
export type Unit = 'tokens' | 'usd';
export const MICRO = 1_000_000;

/** Dollars for a million tokens, for requests of more than `above` input tokens. In rising order. */
export type PriceTiers = { above: number; rates: Rates }[];

export interface Tariff {
  unit: Unit;
  weights: Rates;
  prices?: PriceTiers;
}

export const NO_USAGE: Usage = {
  input: 0,
  cachedInput: 0,
  cacheWrite: 0,
  output: 0,
  weighted: 0,
  estimated: false,
};

function combine(a: Usage, b: Usage, sign: 1 | -1): Usage {
  return {
    input: a.input + sign * b.input,
    cachedInput: a.cachedInput + sign * b.cachedInput,
    cacheWrite: a.cacheWrite + sign * b.cacheWrite,
    output: a.output + sign * b.output,
    weighted: a.weighted + sign * b.weighted,
    ...((a.usd ?? b.usd) !== undefined && { usd: (a.usd ?? 0) + sign * (b.usd ?? 0) }),
    estimated: a.estimated || b.estimated,
  };
}

export function addUsage(...parts: Usage[]): Usage {
  return parts.reduce((sum, part) => combine(sum, part, 1), NO_USAGE);
}

/** What a running total has grown by. */
export function usageSince(now: Usage, before: Usage): Usage {
  return { ...combine(now, before, -1), estimated: now.estimated };
}

function priceAt(prices: PriceTiers | undefined, inputTokens: number): Rates | undefined {
  return (prices?.findLast((tier) => inputTokens > tier.above) ?? prices?.[0])?.rates;
}

/** What tokens cost in the tariff's unit, in a request of this size. */
export function ratesAt(tariff: Tariff, inputTokens: number): Rates {
  return (tariff.unit === 'usd' && priceAt(tariff.prices, inputTokens)) || tariff.weights;
}

/** Changes when what the ledger is charged for a token does. */
export function tariffHash({ unit, weights, prices = [] }: Tariff): string {
  return hash(JSON.stringify(unit === 'usd' ? prices : weights));
}

/** The most that an input token can cost. */
export function missRate(rates: Rates): number {
  return Math.max(rates.input, rates.cacheWrite, rates.cachedInput);
}

function weigh(tokens: Rates, rates: Rates): number {
  return (
    tokens.input * rates.input +
    tokens.cachedInput * rates.cachedInput +
    tokens.cacheWrite * rates.cacheWrite +
    tokens.output * rates.output
  );
}

export function priceTokens(tokens: Rates, tariff: Tariff, estimated: boolean): Usage {
  const price = priceAt(tariff.prices, tokens.input + tokens.cachedInput + tokens.cacheWrite);
  return {
    ...tokens,
    weighted: weigh(tokens, tariff.weights),
    ...(price && { usd: weigh(tokens, price) / MICRO }),
    estimated,
  };
}

/** The most that a call of this size can be billed: nothing cached, and all of the output cap used. */
export function worstUsage(inputTokens: number, output: number, tariff: Tariff): Usage {
  const rates = ratesAt(tariff, inputTokens);
  const dearest = (['input', 'cacheWrite', 'cachedInput'] as const).find(
    (key) => rates[key] === missRate(rates),
  );
  return priceTokens(
    { input: 0, cachedInput: 0, cacheWrite: 0, output, [dearest ?? 'input']: inputTokens },
    tariff,
    true,
  );
}

/** Rounds up, but not for the noise of floating point. */
export function roundUp(amount: number): number {
  return Math.max(0, Math.ceil(amount - 1e-6));
}

export function costOf(usage: Usage, unit: Unit): number {
  return roundUp(unit === 'usd' ? (usage.usd ?? 0) * MICRO : usage.weighted);
}

/** Usage that stands for an amount whose tokens nobody knows. */
export function unknownUsage(amount: number, unit: Unit): Usage {
  if (amount <= 0) return NO_USAGE;
  return {
    ...NO_USAGE,
    ...(unit === 'usd' ? { usd: amount / MICRO } : { weighted: amount }),
    estimated: true,
  };
}

/** A ledger's amount in the unit that users write. */
export function shown(amount: number, unit: Unit): number {
  return unit === 'usd' ? amount / MICRO : amount;
}

export function formatAmount(amount: number, unit: Unit): string {
  return unit === 'usd'
    ? `$${(amount / MICRO).toFixed(amount < MICRO ? 4 : 2)}`
    : `${formatNumber(amount)} tokens`;
}
