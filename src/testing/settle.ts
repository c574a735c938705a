import type { AgentClient } from '../client/index.ts';
import type { Approval } from '../core/status.ts';
import type { Result } from '../index.ts';

type Thread = ReturnType<AgentClient['thread']>;
export type Approve = (approval: Approval) => boolean | Promise<boolean>;

/** A thread that waits for an approval never settles, and the test would time out with no word of why. */
function refuseToWait({ agentId, tool }: Approval): never {
  throw new Error(
    `${agentId} waits for approval to run ${tool}. Answer it: env.run(agent, message, { approve: () => true }).`,
  );
}

/** The thread's settled result, with each approval on the way answered by `approve`. */
export async function settle(thread: Thread, approve: Approve = refuseToWait): Promise<Result> {
  const done = new AbortController();
  const { signal } = done;
  async function answer(): Promise<void> {
    for await (const event of thread.events({ signal })) {
      if (event.type !== 'approval_requested') continue;
      const { approval } = event;
      await ((await approve(approval)) ? thread.approve(approval.id) : thread.deny(approval.id));
    }
  }
  const settled = thread.settled({ signal });
  try {
    return await Promise.race([settled, answer().then(() => settled)]);
  } finally {
    done.abort();
  }
}
