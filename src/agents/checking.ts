import { msToNumber, type Duration } from '@temporalio/common';
import { z } from 'zod';
import { SubagentsError } from '../core/errors.ts';

export function invalidConfig(where: string, cause: string): SubagentsError {
  return new SubagentsError('invalid_config', `${where}: ${cause}`);
}

/** Throws one error for all that is wrong. `locate` turns a path in the value into a place the user knows. */
export function check<T>(schema: z.ZodType<T>, value: unknown, locate: (path: PropertyKey[]) => string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const problems = result.error.issues.map((issue) => {
    const { message } = (issue.code === 'invalid_key' && issue.issues[0]) || issue;
    return `${locate(issue.path)}: ${message.replace(/^Invalid input: /, '')}`;
  });
  throw new SubagentsError('invalid_config', problems.join('\n'));
}

export const under = (root: string) => (path: PropertyKey[]) => z.core.toDotPath([root, ...path]);

/** An object that names its valid keys when it meets another. */
export function strict<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `unknown key "${issue.keys.join('", "')}". The keys are ${Object.keys(shape).join(', ')}.`
        : undefined,
  });
}

/** Picks the schema by the value, since a union's error cannot say which member was meant. */
export function chosen<T>(choose: (value: unknown) => z.ZodType<T>) {
  return z.unknown().transform((value, context) => {
    const result = choose(value).safeParse(value);
    for (const issue of result.error?.issues ?? []) context.addIssue({ ...issue });
    return result.data as T;
  });
}

export function has(value: unknown, key: string): boolean {
  return (value as Record<string, unknown> | null | undefined)?.[key] !== undefined;
}

export function duration(least = 1) {
  return z
    .custom<Duration>((value) => Number.isFinite(milliseconds(value)), {
      error: "expected milliseconds or a duration such as '30 seconds'",
    })
    .transform(milliseconds)
    .refine((value) => value >= least, `must be at least ${least} ms`);
}

function milliseconds(value: unknown): number {
  try {
    return msToNumber(value as Duration);
  } catch {
    return NaN;
  }
}
