import { messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';

const KEY_SHAPES =
  /\b(?:sk|pk|rk|gsk|xai)[-_][\w*-]{8,}|\bAIza[\w-]{20,}|(?<=\bBearer )[\w.~+/=-]{8,}|(?<=[?&](?:api[-_]?)?key=)[^\s&"']+/gi;

/** An error's message, fit for history: short, and without any key that it echoes. */
export function safeMessage(error: unknown, secrets: string[] = []): string {
  const message = secrets.reduce((text, secret) => text.replaceAll(secret, '[redacted]'), messageOf(error));
  return oneLine(message.slice(0, 4_000).replace(KEY_SHAPES, '[redacted]'), 600);
}

/** The header values that a model sends, where its provider package lets them be seen. */
export async function secretsOf(model: object): Promise<string[]> {
  try {
    const { headers } = (model as { config: { headers: unknown } }).config;
    const values = Object.values(
      (await (typeof headers === 'function' ? headers() : headers)) as object,
    ) as unknown[];
    return values.flatMap((value) =>
      typeof value === 'string' && value.length >= 8 ? [value.replace(/^Bearer /, '')] : [],
    );
  } catch {
    return [];
  }
}
