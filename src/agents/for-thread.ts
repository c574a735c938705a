import type { PerThread, Scope } from './definitions.ts';

export async function forThread<T>(value: PerThread<T>, { context, threadId }: Scope): Promise<T> {
  return typeof value === 'function'
    ? (value as (scope: Scope) => T | Promise<T>)({ context, threadId })
    : value;
}
