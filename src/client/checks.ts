import type * as z from 'zod/mini';
import { SubagentsError } from '../core/errors.ts';
import { messageProblem } from '../core/input-checks.ts';
import { MIB } from '../core/limits.ts';
import { parse } from '../core/signals.ts';

export function refuseIf(problem: string | undefined): void {
  if (problem !== undefined) throw new SubagentsError('invalid_input', problem);
}

/** Checks a value as the workflow will, so that a mistake is thrown here and starts nothing. */
export function checked<T>(schema: z.ZodMiniType<T>, value: unknown): T {
  const parsed = parse(schema, value);
  if ('problem' in parsed) throw new SubagentsError('invalid_input', `Invalid ${parsed.problem}.`);
  return parsed.value;
}

/** Throws if a message is empty or too large. */
export function checkMessage(text: string, maxBytes = MIB): void {
  refuseIf(messageProblem(text, false, maxBytes));
}
