import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Ledger, newLedger } from '../../src/core/ledger.ts';
import { Simulation } from './simulation.ts';

const scenarios = fc.record({
  seed: fc.nat(),
  pool: fc.noBias(fc.integer({ min: 5_000, max: 1_500_000 })),
  fanOut: fc.integer({ min: 1, max: 8 }),
  depth: fc.integer({ min: 1, max: 3 }),
  greedy: fc.boolean(),
  cached: fc.constantFrom(0, 0.5, 1),
  lostAttempts: fc.constantFrom(0, 0.1),
  repeatedSignals: fc.constantFrom(0, 0.3),
  deaths: fc.constantFrom(0, 0.02),
  deadlines: fc.boolean(),
});

test('no random tree overspends, loses a reserve, deadlocks or leaves a child without a report', async () => {
  const seen: Record<string, number> = {};
  await fc.assert(
    fc.property(scenarios, (scenario) => {
      const tree = new Simulation(scenario).run();
      expect(tree.violations).toEqual([]);
      expect(tree.nodes.filter((node) => node.parent && node.reports !== 1).map((node) => node.id)).toEqual(
        [],
      );
      if (tree.seen.deaths === 0) expect(tree.root.ledger.state.spent).toBe(tree.billed);
      else expect(tree.root.ledger.state.spent).toBeGreaterThanOrEqual(tree.billed);
      for (const [name, count] of Object.entries(tree.seen)) seen[name] = (seen[name] ?? 0) + count;
    }),
    { seed: 2027, numRuns: 5_000 },
  );
  // The trees must have met every hard case, or they prove little.
  expect(Object.entries(seen).filter(([, count]) => count < 500)).toEqual([]);
});

const waiting = { patience: 100, working: true, yielding: false };

function parentOfTwo() {
  const ledger = new Ledger(newLedger('budget', { root: true, granted: 25_000 }));
  for (const child of ['a', 'b']) ledger.open(child, { need: 10_000, want: 10_000, surcharge: 0 }, 0);
  ledger.balance({ ...waiting, now: 0 });
  ledger.receiveDraw(
    'a',
    { seq: 1, returned: 0, spent: 0, ask: { id: 1, need: 9_000, want: 9_000, stuck: true } },
    0,
  );
  return ledger;
}

test('a draw that cannot be filled waits for its deadline, and then gets the leftover', () => {
  const ledger = parentOfTwo();
  expect(ledger.balance({ ...waiting, now: 99 })).toEqual([]);
  expect(ledger.nextDeadline(99, waiting.patience)).toBe(100);
  expect(ledger.balance({ ...waiting, now: 100 })).toEqual([
    { kind: 'grant', child: 'a', grant: { granted: 15_000, answered: 1, refused: true } },
  ]);
});

test("a sibling's refund fills a waiting draw", () => {
  const ledger = parentOfTwo();
  ledger.close('b', 6_000);
  expect(ledger.balance({ ...waiting, now: 1 })).toEqual([
    { kind: 'grant', child: 'a', grant: { granted: 19_000, answered: 1, refused: false } },
  ]);
});

test('an agent that waits for an approval gives back all but its reserve', () => {
  const ledger = new Ledger(newLedger('budget', { root: false, granted: 32_000 }));
  ledger.beginCall(10_000, 4_000);
  ledger.endCall(2_000);
  expect(ledger.balance({ ...waiting, now: 0, yielding: true })).toMatchObject([
    { draw: { returned: 26_000 } },
  ]);
  expect(ledger.available).toBe(4_000);
});
