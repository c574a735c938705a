import { setTimeout as pause } from 'node:timers/promises';
import { SubagentsError } from '../core/errors.ts';

/** Short, as these run in local activities, which hold back their workflow's signals. */
const PAUSES = [100, 400, 1_000];

/** Runs a user's lookup again after a failure that may pass. The runtime's own refusals are final. */
export async function retried<T>(lookup: () => T | PromiseLike<T>): Promise<T> {
  for (const wait of PAUSES) {
    try {
      return await lookup();
    } catch (error) {
      if (error instanceof SubagentsError) throw error;
      await pause(wait);
    }
  }
  return lookup();
}
