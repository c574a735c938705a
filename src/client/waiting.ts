import { SubagentsError } from '../core/errors.ts';
import type { Result } from '../core/result.ts';
import type { Position } from '../core/views.ts';
import { awaitChange } from './changes.ts';
import type { Remote } from './remote.ts';

/** Asks again at each change, until there is a result. */
async function awaitResult(
  remote: Remote,
  look: () => Promise<Position & { result?: Result }>,
  signal?: AbortSignal,
): Promise<Result> {
  for (let closed = false; ;) {
    const answer = await look();
    if (answer.result) return answer.result;
    if (closed) throw await remote.endedError(answer.runId);
    closed = (await awaitChange(remote, answer, signal)) === 'closed';
  }
}

/** `startedRunId` is given if the message started the thread. */
export async function awaitReply(
  remote: Remote,
  messageId: string,
  startedRunId: string | undefined,
  signal?: AbortSignal,
): Promise<Result> {
  const options = { signal, patient: true };
  const look = async (): Promise<Position & { result?: Result }> => {
    let answer = await remote.query('turn', messageId, options);
    // An old result stays behind in the execution that had it.
    while (!answer.result && (answer.finished || !answer.turn) && answer.previousRunId) {
      answer = await remote.query('turn', messageId, { ...options, runId: answer.previousRunId });
    }
    if (!answer.turn)
      throw new SubagentsError(
        'thread_ended',
        `The thread "${remote.id}" ended before it read this message.`,
      );
    if (answer.turn.rejected !== undefined) throw new SubagentsError('rejected', answer.turn.rejected);
    return answer;
  };
  // A new thread has nothing to say before its first change.
  if (startedRunId) await awaitChange(remote, { runId: startedRunId, changes: 0 }, signal);
  return awaitResult(remote, look, signal);
}

export function awaitSettled(remote: Remote, signal?: AbortSignal): Promise<Result> {
  const look = async (): Promise<Position & { result?: Result }> => {
    const answer = await remote.query('settled', undefined, { signal, patient: true });
    if (answer.settled && !answer.result) {
      throw new SubagentsError(
        'rejected',
        `The thread "${remote.id}" has no result. ${answer.rejected ?? 'It has read no message.'}`,
      );
    }
    return answer;
  };
  return awaitResult(remote, look, signal);
}
