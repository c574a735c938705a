import { CancellationScope, isCancellation, workflowInfo } from '@temporalio/workflow';
import { MIB } from '../core/limits.ts';

/** What a job in flight means to the rest. Continue-as-new waits for all but `restartable` ones. */
export type JobKind = 'interruptible' | 'local' | 'brief' | 'restartable';

/** What an execution has in flight beside its loop: activities, child starts, signals and timers. */
export class Jobs {
  /** Set when something had to wait for the next workflow task. */
  deferred = false;
  private readonly running = new Map<string, { kind: JobKind; scope: CancellationScope }>();
  private readonly onEnd: () => void;
  /** Cancelling the workflow must wind the agent up, and not cut its signals short. */
  private readonly shield = new CancellationScope({ cancellable: false });
  private interruptible = this.newScope();
  private unkeyed = 0;
  private written = { task: 0, bytes: 0 };

  constructor(onEnd: () => void) {
    this.onEnd = onEnd;
  }

  /** Whether a model call or a tool is in flight. */
  get calling(): boolean {
    return this.inFlight('interruptible', 'local');
  }

  /** The keys of those that have not been cancelled. */
  get keys(): string[] {
    return [...this.running].flatMap(([key, { scope }]) => (scope.consideredCancelled ? [] : key));
  }

  has(key: string): boolean {
    return this.running.has(key);
  }

  inFlight(...kinds: JobKind[]): boolean {
    return [...this.running.values()].some((job) => kinds.includes(job.kind));
  }

  /** Starts work, unless some with this key is in flight. */
  ensure(key: string, kind: JobKind, work: () => Promise<void>): void {
    if (!this.has(key)) void this.start(kind, work, key);
  }

  /** Starts work that the state already shows to be under way, and so needs no key. */
  start(kind: JobKind, work: () => Promise<void>, key = `job ${++this.unkeyed}`): Promise<void> {
    const scope = this.scopeFor(kind);
    const end = (): void => {
      this.running.delete(key);
      this.onEnd();
    };
    this.running.set(key, { kind, scope });
    return scope.run(work).then(end, (error: unknown) => {
      if (!isCancellation(error)) throw error;
      end();
    });
  }

  /** Cancels a `restartable` job. */
  cancel(key: string): void {
    this.running.get(key)?.scope.cancel();
  }

  /** Cancels the model call and the tools in flight. */
  interrupt(): void {
    this.interruptible.cancel();
    this.interruptible = this.newScope();
  }

  /** Whether this workflow task still has room to write so much. If not, try again in the next. */
  mayWrite(bytes: number): boolean {
    const task = workflowInfo().historyLength;
    if (this.written.task !== task) this.written = { task, bytes: 0 };
    const fits = this.written.bytes === 0 || this.written.bytes + bytes <= MIB;
    if (fits) this.written.bytes += bytes;
    else this.deferred = true;
    return fits;
  }

  private newScope(): CancellationScope {
    return new CancellationScope({ cancellable: true, parent: this.shield });
  }

  /** Scopes are shared where they can be, as the SDK takes a stack trace for each of their promises. */
  private scopeFor(kind: JobKind): CancellationScope {
    if (kind === 'restartable') return this.newScope();
    return kind === 'interruptible' ? this.interruptible : this.shield;
  }
}
