import {
  scheduleActivity,
  scheduleLocalActivity,
  type ActivityOptions,
  type LocalActivityOptions,
} from '@temporalio/workflow';
import type { Activities } from '../core/activity-types.ts';
import type { TaskBoundaries } from './task-boundaries.ts';

type Name = keyof Activities;
type Input<N extends Name> = Parameters<Activities[N]>[0];
type Output<N extends Name> = Promise<Awaited<ReturnType<Activities[N]>>>;

export function activity<N extends Name>(name: N, input: Input<N>, options: ActivityOptions): Output<N> {
  return scheduleActivity(name, [input], options);
}

/** Temporal records a local activity's result, but not its input. */
export function localActivity<N extends Name>(
  { boundaries }: { boundaries: TaskBoundaries },
  name: N,
  input: Input<N>,
  options?: LocalActivityOptions,
): Output<N> {
  return boundaries.around(() =>
    scheduleLocalActivity(name, [input], { startToCloseTimeout: '5 minutes', ...options }),
  );
}
