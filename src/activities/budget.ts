import type { Activities, BudgetInput } from '../core/activity-types.ts';
import { CAUTION, decide } from '../core/budget-policy.ts';
import { ContextLog } from '../core/context-log.ts';
import { fileTokens, readFiles } from './files.ts';
import { callerExecution, scopeOf, type Host } from './host.ts';
import { countTokens, framingOf } from './tokens.ts';

/** A margin on the density that this provider has shown on this context. */
const DENSITY_MARGIN = 1.1;

/** Prices the worst case of a request. It changes nothing but a cache, so running it twice is harmless. */
export async function checkBudget(host: Host, input: BudgetInput): ReturnType<Activities['checkBudget']> {
  const { terms, tail, tailBytes, counted, compactAbove = Infinity } = input;
  const { workflowId } = callerExecution();
  const log = (host.contexts.get(workflowId) ?? new ContextLog()).extend(tail);
  if (log) host.contexts.set(workflowId, log);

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
