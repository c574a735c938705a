import type { QueryAnswer } from '../core/views.ts';
import { hasCode, type CallOptions, type Remote } from './remote.ts';

/** One agent's events from a number on, oldest execution first, as far back as retention has kept them. */
export async function readEvents(
  remote: Remote,
  from: number,
  options: CallOptions = {},
): Promise<QueryAnswer<'events'>[]> {
  const answers = [await remote.query('events', from, options)];
  for (let [oldest] = answers; oldest && oldest.first > from && oldest.previousRunId;) {
    oldest = await remote
      .query('events', from, { ...options, runId: oldest.previousRunId })
      .catch((error: unknown) => {
        if (hasCode(error, 'unknown_thread')) return undefined;
        throw error;
      });
    if (oldest) answers.unshift(oldest);
  }
  return answers;
}
