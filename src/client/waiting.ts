import { SubagentsError } from '../core/errors.ts';
import type { Result } from '../core/result.ts';
import type { Position } from '../core/views.ts';
import { Doorbell, onMemo } from './doorbell.ts';
import type { Remote } from './remote.ts';

/** Asks again each time the thread rings, until there is a result. */
async function awaitResult(
  remote: Remote,
  look: () => Promise<Position & { result?: Result }>,
  signal?: AbortSignal,
  signalledRunId?: string,
): Promise<Result> {
  const bell = new Doorbell(remote, onMemo);
  if (signalledRunId && !bell.knows(signalledRunId)) {
    const handle = remote.client.workflow.getHandle(remote.id, signalledRunId);
    const found = await remote.call(() => handle.describe(), { signal, patient: true });
    const { runId, historyLength, historySize = 0, memo, status } = found;
    // A new thread has nothing to say until it first rings, and a query would cost it a workflow task.
    if (status.name === 'RUNNING' && !memo?.changes)
      await bell.wait({ runId, historyLength, historySize }, signal);
  }
  for (let closed = false; ;) {
    const answer = await look();
    if (answer.result) return answer.result;
    if (closed) throw await remote.endedError(answer.runId);
    closed = (await bell.wait(answer, signal)) === 'closed';
  }
}

export function awaitReply(
  remote: Remote,
  messageId: string,
  runId: string,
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
  return awaitResult(remote, look, signal, runId);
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
