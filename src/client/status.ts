import type { Usage } from '../core/result.ts';
import type { ChildStatus, ThreadStatus } from '../core/status.ts';
import { addUsage, NO_USAGE } from '../core/usage.ts';
import type { AgentStatus } from '../core/views.ts';
import { hasCode, type Remote } from './remote.ts';

/** A child's status, and what it has used that its parent has not been told of. */
type Node = { status: ChildStatus; untold: Usage };

export function isLive({ state }: ChildStatus): boolean {
  return state === 'running' || state === 'waiting' || state === 'awaiting_approval';
}

export function descendants(children: ChildStatus[]): ChildStatus[] {
  return children.flatMap((child) => [child, ...descendants(child.children)]);
}

/** Puts a tree's status together from its agents' own. */
export class StatusReader {
  private readonly remote: Remote;
  /** The children of finished agents, by assignment. Asking a closed workflow makes a worker replay it. */
  private finished = new Map<string, ChildStatus[]>();

  constructor(remote: Remote) {
    this.remote = remote;
  }

  /** A workflow that was terminated answers as it last stood, so only the server knows that it has `ended`. */
  async read({ ended }: { ended: boolean }): Promise<ThreadStatus> {
    const { assignment: _, ...own } = await this.remote.query('status', undefined);
    const { children, untold } = await this.childrenOf(own, ended);
    const spent = own.budget.spent + (own.budget.unit === 'usd' ? (untold.usd ?? 0) : untold.weighted);
    const budget = { ...own.budget, spent, remaining: Math.max(0, own.budget.total - spent) };
    return {
      ...own,
      ...(ended && { state: 'closed', approvals: [] }),
      usage: addUsage(own.usage, untold),
      budget,
      children,
    };
  }

  private async childrenOf(
    parent: Pick<AgentStatus, 'children'>,
    orphaned: boolean,
  ): Promise<{ children: ChildStatus[]; untold: Usage }> {
    const nodes = await Promise.all(parent.children.map((child) => this.node(child, orphaned)));
    return {
      children: nodes.map((node) => node.status),
      untold: addUsage(...nodes.map((node) => node.untold)),
    };
  }

  private async node(
    { live, hasChildren, assignment, ...known }: AgentStatus['children'][number],
    orphaned: boolean,
  ): Promise<Node> {
    const key = `${known.id} ${assignment}`;
    const remembered = live ? undefined : hasChildren ? this.finished.get(key) : [];
    if (remembered) return { status: { ...known, children: remembered }, untold: NO_USAGE };

    const own = await this.remote
      .other(known.id)
      .query('status', undefined)
      .catch((error: unknown) => {
        // Not started yet, or past retention.
        if (hasCode(error, 'unknown_thread') || hasCode(error, 'thread_ended')) return undefined;
        throw error;
      });
    if (!own) return { status: known, untold: NO_USAGE };
    const { children, untold: below } = await this.childrenOf(own, !live || orphaned);
    if (!live && !descendants(children).some(isLive)) this.finished.set(key, children);
    if (!live || own.assignment !== assignment) return { status: { ...known, children }, untold: NO_USAGE };

    const untold = addUsage(own.usage, below);
    const state = own.state === 'waiting' || own.state === 'awaiting_approval' ? own.state : 'running';
    // A parent that was terminated never hears of its child's end.
    const ended = orphaned && own.result && { state: own.result.status, result: own.result };
    return { status: { ...known, state, ...ended, usage: addUsage(known.usage, untold), children }, untold };
  }
}
