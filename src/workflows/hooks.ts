import { log, ParentClosePolicy, rootCause, startChild, workflowInfo } from '@temporalio/workflow';
import type { Hook, HookCaller } from '../core/activity-types.ts';
import { jsonBytes } from '../core/text.ts';
import { activity } from './activities.ts';
import type { Agent } from './agent.ts';

/** Well under Temporal's 2,000 pending activities. */
const AT_ONCE = 500;

const callerOf = ({ caller, id }: Agent): HookCaller => ({ ...caller, agentId: id });

const idOf = (hook: Hook): string => (hook.kind === 'usage' ? hook.id : hook.approval.id);

/** Calls `onUsage` or `onApproval` until it succeeds, for up to a day. */
async function callHook(caller: HookCaller, hook: Hook): Promise<void> {
  const summary = hook.kind === 'usage' ? 'onUsage' : 'onApproval';
  const options = { summary, startToCloseTimeout: '30 seconds', scheduleToCloseTimeout: '1 day' } as const;
  await activity('callHook', { ...caller, hook }, options).catch((error: unknown) => {
    log.error(`${summary} kept failing and was given up`, { id: idOf(hook), cause: rootCause(error) });
  });
}

export function deliverHooks(agent: Agent): void {
  const { state } = agent;
  for (const hook of state.hooks.slice(0, AT_ONCE)) {
    const key = `hook ${idOf(hook)}`;
    if (agent.jobs.has(key) || !agent.jobs.mayWrite(jsonBytes(hook))) continue;
    agent.jobs.ensure(key, 'restartable', async () => {
      await callHook(callerOf(agent), hook);
      state.hooks = state.hooks.filter((each) => each !== hook);
    });
  }
}

/** Reports the usage that an agent left behind when it ended. Only an agent starts it. */
export async function pendingUsage({ caller, hooks }: { caller: HookCaller; hooks: Hook[] }): Promise<void> {
  await Promise.all(hooks.map((hook) => callHook(caller, hook)));
}

/** Lets an agent end while `onUsage` is failing. Its approvals are closed by now, so nobody need hear of those. */
export async function handOverHooks(agent: Agent): Promise<void> {
  const hooks = agent.state.hooks.filter((hook) => hook.kind === 'usage');
  const caller = callerOf(agent);
  for (let start = 0; start < hooks.length; start += AT_ONCE) {
    await startChild(pendingUsage, {
      workflowId: `usage-${workflowInfo().runId}-${start}`,
      args: [{ caller, hooks: hooks.slice(start, start + AT_ONCE) }],
      staticSummary: 'Retries onUsage for an agent that has ended',
      parentClosePolicy: ParentClosePolicy.ABANDON,
    });
  }
}
