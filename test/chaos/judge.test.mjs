import { expect, test } from 'vitest';
import { judge } from './judge.mjs';

const id = 'job0~tag/worker-1';
const frame = { id, stopReason: 'finished', text: 'Report of job0/0.' };
const payment = { tool: 'pay', label: 'job0#1' };

/** A thread that spawned one child and made one write. */
function problemsWith({ frames = [frame], effects = [payment], input = 100, outcome = 'answered' }) {
  const sighting = {
    request: { outcome, billed: { input, cachedInput: 0, cacheWrite: 0, output: 0 } },
    path: 'job0',
    frames,
    spawns: [{ id, path: 'job0/0' }],
    payments: [{ label: payment.label, text: 'done' }],
  };
  return judge({ sightings: [sighting], effects, terminated: new Set(), parked: new Map() }).problems;
}

test('the chaos run passes a sound thread', () => {
  expect(problemsWith({})).toEqual([]);
});

test.for([
  ['never read', { frames: [] }],
  ['never read', { outcome: 'faulted' }],
  ['twice', { frames: [frame, frame] }],
  ['ended as terminated', { frames: [{ ...frame, stopReason: 'terminated' }] }],
  ['ran twice', { effects: [payment, payment] }],
  ['never ran', { effects: [] }],
  ['of its budget', { input: 4_000_000 }],
])('the chaos run fails a thread with "%s"', ([problem, evidence]) => {
  expect(problemsWith(evidence)).toEqual([expect.stringContaining(problem)]);
});
