import type { Invocation } from '../arguments.ts';
import type { Flags } from '../flags.ts';
import { hasNoData, openSession, taskQueueOf } from '../session.ts';
import { note, print, printJson } from '../terminal/output.ts';
import { oneLine } from '../terminal/text.ts';

export async function list({ flags }: Invocation): Promise<number> {
  const threads = hasNoData(flags) ? [] : await fetchThreads(flags);
  if (flags.json) {
    printJson(threads);
  } else if (threads.length === 0) {
    note('There are no threads.');
  } else {
    const rows = [
      ['THREAD', 'AGENT', 'STATE', 'STARTED'],
      ...threads.map(({ id, agent, state, startedAt }) => [
        oneLine(id, 1000),
        oneLine(agent),
        state,
        startedAt.toISOString(),
      ]),
    ];
    const widths = rows[0]!.map((_, column) =>
      rows.reduce((most, row) => Math.max(most, row[column]!.length), 0),
    );
    for (const row of rows)
      print(
        row
          .map((cell, column) => cell.padEnd(widths[column]!))
          .join('  ')
          .trimEnd(),
      );
  }
  return 0;
}

async function fetchThreads(flags: Flags) {
  const [{ client }, { AgentClient }] = await Promise.all([
    openSession(flags),
    import('../../client/index.ts'),
  ]);
  const threads = [];
  for await (const thread of new AgentClient({ client, taskQueue: taskQueueOf(flags) }).list())
    threads.push(thread);
  return threads;
}
