import { metricMeter } from '@temporalio/workflow';

const DESCRIPTIONS = {
  wakes: "Model turns that a child's result started",
  hand_backs: 'Runs that ended at a budget, time, step or wake limit',
  parked_results: 'Results kept unread until a human writes',
  healed_children: 'Children that died and were settled by their parent',
};

export function countMetric(name: keyof typeof DESCRIPTIONS, amount = 1): void {
  if (amount > 0) metricMeter.createCounter(`subagents_${name}`, undefined, DESCRIPTIONS[name]).add(amount);
}
