// How true the budget is: trees that read without end, against a provider that keeps its own bill.
import { fileURLToPath } from 'node:url';
import { startEmbeddedServer } from 'durable-subagents/worker';
import { App } from '../test/support/app.ts';
import { GREEDY_TASK, greedyTree } from '../test/support/greedy-tree.ts';
import { descendants } from '../test/support/observe.ts';

const TREES = [
  { name: '6 agents', fanOut: [5], budget: 400_000 },
  { name: '32 agents', fanOut: [31], budget: 2_000_000 },
  { name: 'depth 3', fanOut: [2, 2, 2], budget: 1_000_000 },
];

async function measure(server, { name, fanOut, budget }, caching) {
  const app = await App.start(server, {
    ...greedyTree(fanOut),
    format: 'anthropic',
    caching,
    keepBodies: false,
  });
  try {
    const { result, status } = await app.run(GREEDY_TASK, { budget });
    if (app.provider.problems.length > 0) throw app.provider.problems[0];
    const results = [result, ...descendants(status).map((child) => child.result)];
    const written = results.filter((each) => each?.reportSource === 'report_turn');
    const bill = app.provider.bill.weighted;
    return {
      tree: name,
      caching,
      budget,
      bill,
      'ledger - bill': status.usage.weighted - bill,
      'pool spent': `${((100 * bill) / budget).toFixed(1)}%`,
      'model-written reports': `${written.length} of ${results.length}`,
      calls: app.provider.requests.length,
    };
  } finally {
    await app.stop();
  }
}

export async function run() {
  const server = await startEmbeddedServer({ ui: false });
  const rows = [];
  try {
    for (const caching of [false, true])
      for (const tree of TREES) rows.push(await measure(server, tree, caching));
  } finally {
    await server.stop();
  }
  console.log('Budget, in weighted tokens: every agent reads 3,000 tokens a step until it is told to report');
  console.table(rows);
  if (rows.some((row) => row.bill > row.budget || row['ledger - bill'] !== 0))
    throw new Error('A bill is over its budget, or differs from the ledger.');
  return rows;
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await run();
