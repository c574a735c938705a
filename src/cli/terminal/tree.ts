import { styleText } from 'node:util';
import { shortId } from '../../core/ids.ts';
import type { BudgetStatus, ChildStatus, ThreadStatus } from '../../core/status.ts';
import { count, describeUsage, dollars } from './describe.ts';
import { oneLine } from './text.ts';

type State = ChildStatus['state'] | ThreadStatus['state'];
type Color = 'cyan' | 'yellow' | 'green' | 'red' | 'magenta' | 'gray';

const LOOKS: Record<State, [mark: string, color: Color]> = {
  running: ['●', 'cyan'],
  waiting: ['○', 'cyan'],
  awaiting_approval: ['?', 'magenta'],
  idle: ['✓', 'green'],
  completed: ['✓', 'green'],
  partial: ['◐', 'yellow'],
  failed: ['✗', 'red'],
  cancelled: ['■', 'gray'],
  stopped: ['■', 'gray'],
  closed: ['■', 'gray'],
};
const BAR = 24;

export interface TreeOptions {
  color?: boolean;
  /** What each agent is doing now, by id. */
  doing?: ReadonlyMap<string, string>;
  /** Finished agents are the first to be left out. */
  maxLines?: number;
}

interface Row {
  branch: string;
  name: string;
  state: State;
  label: string;
  spent: string;
  detail: string;
  live: boolean;
}

/** The lines of a thread's tree, and then its budget bar. */
export function drawTree(
  status: ThreadStatus,
  { color, doing, maxLines = Infinity }: TreeOptions = {},
): string[] {
  const paint = (shade: Color, text: string) =>
    color && text ? styleText(shade, text, { validateStream: false }) : text;

  function rowsOf(agent: ThreadStatus | ChildStatus, branch: string, indent: string): Row[] {
    const { id, state, result, children } = agent;
    const live = state === 'running' || state === 'waiting' || state === 'awaiting_approval';
    const early = !live && result && result.status !== 'completed' && result.status !== 'cancelled';
    const row: Row = {
      branch,
      name: oneLine(id === status.id ? agent.agent : shortId(id), 40),
      state: early && state === 'idle' ? result.status : state,
      label: `${state.replace('_', ' ')}${early ? ` (${result.stopReason})` : ''}`,
      spent: describeUsage(agent.usage),
      detail: oneLine((state === 'running' && doing?.get(id)) || ('task' in agent ? agent.task : '')),
      live,
    };
    return [
      row,
      ...children.flatMap((child, index) =>
        index < children.length - 1
          ? rowsOf(child, `${indent}├─ `, `${indent}│  `)
          : rowsOf(child, `${indent}└─ `, `${indent}   `),
      ),
    ];
  }

  const all = rowsOf(status, '', '');
  const rows =
    all.length < maxLines ? all : all.filter((row, index) => row.live || index === 0).slice(0, maxLines - 2);
  const widest = (cell: (row: Row) => string) => Math.max(...rows.map((row) => cell(row).length));
  const [names, labels, amounts] = [
    widest((row) => row.branch + row.name),
    widest((row) => row.label),
    widest((row) => row.spent),
  ];
  const lines = rows.map((row) => {
    const [mark, shade] = LOOKS[row.state];
    return [
      `${paint('gray', row.branch)}${paint(shade, mark)} ${row.name.padEnd(names - row.branch.length)}`,
      paint(shade, row.label.padEnd(labels)),
      row.spent.padStart(amounts),
      paint('gray', row.detail),
    ]
      .join('  ')
      .trimEnd();
  });
  if (rows.length < all.length) lines.push(paint('gray', `… and ${all.length - rows.length} more`));
  return [...lines, drawBudget(status.budget, paint)];
}

function drawBudget(
  { unit, per, total, spent }: BudgetStatus,
  paint: (shade: Color, text: string) => string,
): string {
  const share = total > 0 ? spent / total : 0;
  const filled = Math.min(BAR, Math.ceil(share * BAR));
  const bar =
    paint(share < 0.75 ? 'green' : 'yellow', '█'.repeat(filled)) + paint('gray', '░'.repeat(BAR - filled));
  const amounts =
    unit === 'usd' ? `${dollars(spent)} of ${dollars(total)}` : `${count(spent)} of ${count(total)} tokens`;
  return `Budget ${bar} ${amounts}${per === 'message' ? ' for this message' : ''} (${Math.round(share * 100)}%)`;
}
