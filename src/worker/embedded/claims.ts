import { linkSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Door } from './lease.ts';

// Whoever holds the highest numbered claim in a data folder may open its database. A dead claim is
// outbid, never replaced, so of two processes that both find it dead only one can win.

const CLAIM = /^keeper\.(\d+)\.json$/;

const fileOf = (dataDir: string, number: number): string => join(dataDir, `keeper.${number}.json`);

function claimNumbers(dataDir: string): number[] {
  return readdirSync(dataDir).flatMap((name) => CLAIM.exec(name)?.slice(1).map(Number) ?? []);
}

export function newestClaim(dataDir: string): { number: number; door?: Door } | undefined {
  const number = Math.max(0, ...claimNumbers(dataDir));
  if (number === 0) return undefined;
  try {
    return { number, door: JSON.parse(readFileSync(fileOf(dataDir, number), 'utf8')) as Door };
  } catch {
    // Just outbid, or emptied by a power cut: dead either way.
    return { number };
  }
}

export function outbid(dataDir: string, deadClaim: number, door: Door): boolean {
  const mine = deadClaim + 1;
  const draft = join(dataDir, `keeper.${door.token}.tmp`);
  writeFileSync(draft, JSON.stringify(door));
  try {
    // A link appears whole, and fails if the name is taken.
    linkSync(draft, fileOf(dataDir, mine));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false;
    throw error;
  } finally {
    rmSync(draft);
  }
  const numbers = claimNumbers(dataDir);
  if (numbers.some((number) => number > mine)) return false;
  for (const number of numbers) if (number < mine) rmSync(fileOf(dataDir, number), { force: true });
  return true;
}
