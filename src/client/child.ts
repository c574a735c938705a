import { SubagentsError } from '../core/errors.ts';
import type { ChildStatus, ThreadStatus, TranscriptMessage } from '../core/status.ts';
import { checkMessage } from './checks.ts';
import { unlessEnded, type Remote } from './remote.ts';
import { descendants, isLive } from './status.ts';
import { readTranscript } from './transcript.ts';

/** A sub-agent at any depth, named by its id or by the part of that after the thread's. */
export class ChildHandle {
  readonly id: string;
  private readonly thread: Remote;
  private readonly tree: () => Promise<ThreadStatus>;

  constructor(id: string, thread: Remote, tree: () => Promise<ThreadStatus>) {
    this.id = id;
    this.thread = thread;
    this.tree = tree;
  }

  async status(): Promise<ChildStatus> {
    return (await this.find()).child;
  }

  async transcript(): Promise<TranscriptMessage[]> {
    return readTranscript(this.thread.other((await this.status()).id));
  }

  /** Steers it if it is live, and resumes it with its context if it has finished. Its parent gets the result. */
  async send(text: string): Promise<void> {
    checkMessage(text);
    const { child, parent } = await this.find();
    if (parent && !isLive(parent)) {
      throw new SubagentsError(
        'rejected',
        `Nobody would read its result: its parent has finished. Send to "${parent.id}" instead.`,
      );
    }
    const remote = this.thread.other(parent?.id ?? this.thread.id);
    const before = await remote.query('status', undefined);
    await remote.signal('sendToChild', { child: child.id, text });
    const { rejected } = await remote.query('status', undefined);
    const refusal = rejected.join() === before.rejected.join() ? undefined : rejected.at(-1);
    if (refusal?.includes(child.id)) throw new SubagentsError('rejected', refusal);
  }

  /** Cancels it and all below it, also if it has itself finished. */
  async cancel(): Promise<void> {
    const { child, parent } = await this.find();
    const stop = async (node: ChildStatus): Promise<unknown> =>
      isLive(node)
        ? this.thread.other(node.id).signal('stop', {}).catch(unlessEnded)
        : Promise.all(node.children.map(stop));
    // Only its parent can cancel a child that still waits for its first grant.
    if (!isLive(child) || (parent && !isLive(parent))) await stop(child);
    else
      await this.thread
        .other(parent?.id ?? this.thread.id)
        .signal('cancelChild', { child: child.id })
        .catch(() => stop(child));
  }

  private async find(): Promise<{ child: ChildStatus; parent?: ChildStatus }> {
    const all = descendants((await this.tree()).children);
    const relative = (id: string): string => id.slice(id.indexOf('/', this.thread.id.length) + 1);
    const child = all.find(({ id }) => id === this.id || relative(id) === this.id);
    if (child) return { child, parent: all.find(({ children }) => children.includes(child)) };
    const known =
      all
        .slice(-20)
        .map(({ id }) => relative(id))
        .join(', ') || 'none';
    throw new SubagentsError(
      'unknown_child',
      `The thread "${this.thread.id}" has no child "${this.id}". Its children are: ${known}.`,
    );
  }
}
