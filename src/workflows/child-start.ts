import {
  ChildWorkflowCancellationType,
  ParentClosePolicy,
  rootCause,
  startChild,
  workflowInfo,
} from '@temporalio/workflow';
import { messageOf } from '../core/errors.ts';
import { markdown } from '../core/markdown.ts';
import { VERSION } from '../core/signals.ts';
import type { Child, Identity, Letter } from '../core/state.ts';
import { jsonBytes } from '../core/text.ts';
import { CHILD_WORKFLOW } from '../core/views.ts';
import type { Agent } from './agent.ts';
import { edgeName } from './children.ts';
import { send } from './outbox.ts';

export interface ChildInput {
  version: typeof VERSION;
  identity: Identity;
  grant: { granted: number; ceiling?: number };
  letter: Letter;
  poolShare: number;
  /** For a follow-up: where its context is, and what to start from if that is gone. */
  resume?: { runId?: string; task: string; events: number };
}

const START_RETRY = 500;
const SERVER_ATTRIBUTES = /^(Temporal|BuildIds$|BinaryChecksums$)/;

export function ceilingLeft({ terms, spent }: Child): number | undefined {
  return terms.ceiling === undefined ? undefined : terms.ceiling - spent;
}

function inputFor(agent: Agent, child: Child, letter: Letter): ChildInput {
  const { threadId, context, depth, workspaceId, pool, poolShare } = agent.state;
  const { id, assignment, runId, task, events } = child;
  const parent = { id: agent.id, firstRunId: workflowInfo().firstExecutionRunId };
  return {
    version: VERSION,
    identity: {
      role: 'child',
      agent: child.agent,
      path: id,
      depth: depth + 1,
      threadId,
      context,
      parent,
      assignment,
      workspaceId,
      pool,
    },
    grant: { granted: child.granted, ceiling: ceilingLeft(child) },
    letter,
    poolShare,
    resume: assignment > 1 ? { runId, task, events } : undefined,
  };
}

/** Temporal tells an execution of its own children's ends. One that ends without having signalled is dead. */
function observe(agent: Agent, child: Child, closed: Promise<unknown>): void {
  const { assignment } = child;
  agent.jobs.ensure(`observe ${child.id}`, 'restartable', async () => {
    const cause = await closed.then(
      () => 'Its result did not arrive.',
      (error: unknown) => `Its workflow ended: ${rootCause(error) ?? messageOf(error)}`,
    );
    if (child.assignment === assignment && child.phase === 'live')
      Object.assign(child, { phase: 'dead', cause });
  });
}

async function start(agent: Agent, child: Child, input: ChildInput): Promise<void> {
  const attributes = workflowInfo().typedSearchAttributes.getAll();
  const current = (): boolean => child.phase === 'starting' && child.assignment === input.identity.assignment;
  try {
    const handle = await startChild(CHILD_WORKFLOW, {
      workflowId: child.id,
      args: [input],
      staticSummary: markdown(`${child.agent}: ${child.task}`, 160),
      typedSearchAttributes: attributes.filter(({ key }) => !SERVER_ATTRIBUTES.test(key.name)),
      // Continue-as-new closes the parent, and its children must outlive that.
      parentClosePolicy: ParentClosePolicy.ABANDON,
      cancellationType: ChildWorkflowCancellationType.ABANDON,
    });
    if (current()) Object.assign(child, { phase: 'live', first: undefined });
    observe(agent, child, handle.result());
  } catch (error) {
    const stillOpen = error instanceof Error && error.name === 'WorkflowExecutionAlreadyStartedError';
    if (stillOpen && input.resume) child.notBefore = Date.now() + START_RETRY;
    else Object.assign(child, { phase: 'dead', cause: `Its workflow did not start: ${messageOf(error)}` });
  }
}

export function startChildren(agent: Agent, now: number): void {
  for (const child of agent.state.children) {
    // A follow-up waits until the child's previous execution has closed.
    if (agent.jobs.has(`observe ${child.id}`) || agent.jobs.has(`start ${child.id}`)) continue;
    const [first, ...later] = child.phase === 'ready' ? child.letters : [];
    if (first) {
      Object.assign(child, { phase: 'starting', first });
      const { id: childId, task, mode } = child;
      agent.emit({ type: 'child_started', childId, agent: child.agent, task, mode }, child.events);
      for (const letter of later) send(agent, child.id, 'instruct', { ...edgeName(child), ...letter });
    }
    if (child.phase !== 'starting' || !child.first || now < (child.notBefore ?? 0)) continue;
    const input = inputFor(agent, child, child.first);
    if (!agent.jobs.mayWrite(jsonBytes(input))) return;
    child.notBefore = undefined;
    agent.jobs.ensure(`start ${child.id}`, 'brief', () => start(agent, child, input));
  }
}
