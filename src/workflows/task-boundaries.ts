import { upsertMemo, workflowInfo } from '@temporalio/workflow';

/**
 * Keeps the clock and the history's length the same in replay as they were live.
 *
 * A workflow task may end while a local activity still runs. If neither it nor the task before it recorded a
 * command, the SDK replays it as one with the next task, and so shows it that later task's time and length.
 * Such a task is given a command that changes nothing. An ordinary step never needs one.
 */
export class TaskBoundaries {
  /** Not while an agent first reads its definition, which spares every start a write to Temporal's visibility store. */
  needed = false;
  private task = 0;
  private recorded = { previous: false, current: false };
  private running = 0;

  /** Notes that this task has a command in history. */
  noteCommand(): void {
    this.enter();
    this.recorded.current = true;
  }

  /** Must be called in every task that does anything. */
  keep(): void {
    this.enter();
    if (!this.needed || this.running === 0 || this.recorded.previous || this.recorded.current) return;
    upsertMemo({ boundary: null });
    this.noteCommand();
  }

  async around<T>(localActivity: () => Promise<T>): Promise<T> {
    this.running++;
    this.keep();
    try {
      return await localActivity();
    } finally {
      this.running--;
      this.noteCommand();
    }
  }

  private enter(): void {
    const task = workflowInfo().historyLength;
    if (task !== this.task) this.recorded = { previous: this.recorded.current, current: false };
    this.task = task;
  }
}
