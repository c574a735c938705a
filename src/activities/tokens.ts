import { CAUTION } from '../core/budget-policy.ts';
import type { Message } from '../core/messages.ts';
import { estimateTokens, onBoundary } from '../core/text.ts';

/** What providers add around a request, such as the preamble for tool use. */
const FRAMING_TOKENS = { plain: 50, withTools: 600 };
/** The tokenizer is quadratic in the length of an unbroken run. */
const CHUNK = 1_000;

const counts = new WeakMap<object, number>();

/** Our estimate of a message: the higher of a real tokenizer's count and the cautious rule of thumb. */
async function countMessage(message: Message): Promise<number> {
  const known = counts.get(message);
  if (known !== undefined) return known;
  const { countTokens } = await import('gpt-tokenizer/encoding/o200k_base');
  const text = JSON.stringify(message);
  let tokens = 0;
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = onBoundary(text, start + CHUNK);
    tokens += countTokens(text.slice(start, end), { disallowedSpecial: new Set() });
    // A huge message must not hold up the heartbeats of other activities.
    if (end % (64 * CHUNK) < CHUNK) await new Promise(setImmediate);
  }
  tokens = Math.max(tokens, estimateTokens(text));
  counts.set(message, tokens);
  return tokens;
}

export async function countTokens(messages: Message[]): Promise<number> {
  let total = 0;
  for (const message of messages) total += await countMessage(message);
  return total;
}

/** What to charge for text that a provider did not count. */
export async function cautiousCount(messages: Message[]): Promise<number> {
  return Math.ceil(CAUTION * (await countTokens(messages)));
}

export function framingOf(messages: Message[]): number {
  const [first] = messages;
  if (first?.role !== 'system') return 0;
  return first.tools.length > 0 ? FRAMING_TOKENS.withTools : FRAMING_TOKENS.plain;
}
