import { SubagentsError } from '../core/errors.ts';
import type { Result } from '../core/result.ts';
import type { Position, QueryAnswer } from '../core/views.ts';
import { awaitChange } from './changes.ts';
import type { Remote } from './remote.ts';

type Look = () => Promise<Position & { result?: Result }>;

/** Tells whether an answer is from the thread that had this execution, as a later thread can have the same id. */
function sameThread(
  remote: Remote,
  runId: string,
  signal?: AbortSignal,
): (answer: Position) => Promise<boolean> {
  let first: string | null | undefined;
  async function described(): Promise<typeof first> {
    const handle = remote.client.workflow.getHandle(remote.id, runId);
    const { raw } = await remote.call(() => handle.describe(), { signal, patient: true });
    return raw.workflowExecutionInfo?.firstRunId;
  }
  return async (answer) => {
    first ??= answer.runId === runId ? answer.firstRunId : await described();
    return answer.firstRunId === first;
  };
}

/** Asks again at each change, until there is a result. */
async function awaitResult(remote: Remote, look: Look, signal?: AbortSignal): Promise<Result> {
  for (let closedRunId: string | undefined; ;) {
    const answer = await look();
    if (answer.result) return answer.result;
    // A reset closes an execution too, and another then answers.
    if (answer.runId === closedRunId) throw await remote.endedError(answer.runId);
    if ((await awaitChange(remote, answer, signal)) === 'closed') closedRunId = answer.runId;
  }
}

/** `runId` is the execution that took the message, and `started` says whether the message started the thread. */
export async function awaitReply(
  remote: Remote,
  { id, runId, started }: { id: string; runId: string; started: boolean },
  signal?: AbortSignal,
): Promise<Result> {
  const isOurs = sameThread(remote, runId, signal);
  const ask = (execution?: string): Promise<QueryAnswer<'turn'>> =>
    remote.query('turn', id, { signal, patient: true, runId: execution });
  const look: Look = async () => {
    let answer = await ask();
    if (!(await isOurs(answer))) {
      answer = await ask(runId);
      if (!answer.result) throw await remote.endedError(runId);
    }
    // An old result stays behind in the execution that had it.
    while (!answer.result && (answer.finished || !answer.turn) && answer.previousRunId)
      answer = await ask(answer.previousRunId);
    if (!answer.turn)
      throw new SubagentsError(
        'thread_ended',
        `The thread "${remote.id}" ended before it read this message.`,
      );
    if (answer.turn.rejected !== undefined) throw new SubagentsError('rejected', answer.turn.rejected);
    return answer;
  };
  // A new thread has nothing to say before its first change.
  if (started) await awaitChange(remote, { runId, changes: 0 }, signal);
  return awaitResult(remote, look, signal);
}

/** `runId` is the execution that was current when the wait began. */
export function awaitSettled(remote: Remote, runId: string, signal?: AbortSignal): Promise<Result> {
  const isOurs = sameThread(remote, runId, signal);
  const look: Look = async () => {
    const answer = await remote.query('settled', undefined, { signal, patient: true });
    if (!(await isOurs(answer))) throw await remote.endedError(runId);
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
