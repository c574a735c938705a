import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import proto from '@temporalio/proto';

const { History } = proto.temporal.api.history.v1;

export const FOLDER = join(import.meta.dirname, 'histories');

/** One execution of one workflow. */
export interface Execution {
  workflowId: string;
  history: proto.temporal.api.history.v1.IHistory;
}

/** A file holds every execution of one scenario. Its name is the scenario's, and a number. */
export function recordings(): { file: string; scenario: string; number: number }[] {
  mkdirSync(FOLDER, { recursive: true });
  return readdirSync(FOLDER).flatMap((file) => {
    const [, scenario, number] = /^(.+)\.(\d+)\.json\.gz$/.exec(file) ?? [];
    return scenario ? { file, scenario, number: Number(number) } : [];
  });
}

export function load(file: string): Execution[] {
  const stored: { workflowId: string; history: object }[] = JSON.parse(
    gunzipSync(readFileSync(join(FOLDER, file))).toString(),
  );
  return stored.map(({ workflowId, history }) => ({ workflowId, history: History.fromObject(history) }));
}

/** Drops what names a machine or a process. Replay reads none of it. */
function anonymous(key: string, value: unknown): unknown {
  if (key === 'identity' || key === 'stackTrace') return undefined;
  const isSticky = key === 'taskQueue' && (value as { normalName?: string }).normalName;
  return isSticky ? { name: isSticky } : value;
}

/** Never overwrites: an old recording stands for threads that an old release began. */
export function save(scenario: string, executions: Execution[]): string {
  const numbers = recordings().flatMap((each) => (each.scenario === scenario ? each.number : []));
  const file = `${scenario}.${Math.max(0, ...numbers) + 1}.json.gz`;
  const stored = executions.map(({ workflowId, history }) => ({
    workflowId,
    history: History.toObject(History.fromObject(history), { longs: String, bytes: String }),
  }));
  writeFileSync(join(FOLDER, file), gzipSync(JSON.stringify(stored, anonymous), { level: 9 }), {
    flag: 'wx',
  });
  return file;
}
