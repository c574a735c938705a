import type { BudgetAnswer, BudgetInput } from '../core/activity-types.ts';
import { CAUTION, decide, reserveFor, type Terms } from '../core/budget-policy.ts';
import { ContextLog, type ContextTail } from '../core/context-log.ts';
import { fileTokens, readFiles } from './files.ts';
import { callerExecution, scopeOf, type Host } from './host.ts';
import { countTokens, framingOf } from './tokens.ts';

/** A margin on the density that this provider has shown on this context. */
const DENSITY_MARGIN = 1.1;

/** Puts a request into the worker's cache, for the model activity. Undefined if the cache lacks its start. */
export function cacheRequest({ contexts }: Host, tail: ContextTail): ContextLog | undefined {
  const { workflowId } = callerExecution();
  const log = (contexts.get(workflowId) ?? new ContextLog()).extend(tail);
  if (log) contexts.set(workflowId, log);
  return log;
}

function termsOf({ terms, counted, tailBytes }: BudgetInput): Terms {
  const { tariff, reserve } = terms;
  if (typeof reserve === 'number') return { ...terms, reserve };
  const tokens = counted.tokens + Math.ceil(tailBytes / 4);
  return { ...terms, reserve: reserveFor(tariff, tokens, reserve.reports, reserve.max) };
}

/** Prices the worst case of a request, and sizes the reserve. */
export async function priceRequest(host: Host, input: BudgetInput): Promise<BudgetAnswer> {
  const { tail, tailBytes, counted, compactAbove = Infinity } = input;
  const terms = termsOf(input);
  const { files, unreadable } = await readFiles(host, tail.messages, scopeOf(input));
  if (unreadable.length > 0) return { kind: 'unreadable', files: unreadable };
  const known = counted.tokens + framingOf(tail.messages) + (await fileTokens(files));
  // No tokenizer makes more tokens than there are bytes, so while those fit there is no need to count.
  const roomy = decide(terms, known + tailBytes);
  if (roomy.kind === 'go' && roomy.outputCap === terms.outputCap && known + tailBytes <= compactAbove)
    return roomy;

  const estimate = await countTokens(tail.messages);
  if (known + estimate > compactAbove) return { kind: 'compact' };
  const seen = counted.bytes > 0 ? (DENSITY_MARGIN * tailBytes * counted.tokens) / counted.bytes : 0;
  return decide(terms, known + Math.ceil(Math.min(tailBytes, Math.max(CAUTION * estimate, seen))));
}

/** It changes nothing but a cache, so running it twice is harmless. */
export function checkBudget(host: Host, input: BudgetInput): Promise<BudgetAnswer> {
  cacheRequest(host, input.tail);
  return priceRequest(host, input);
}
