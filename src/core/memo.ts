import { hash } from './hash.ts';
import { canonicalJson } from './json.ts';
import type { ThreadState } from './status.ts';
import type { Unit } from './usage.ts';

/** What a thread says of itself to clients that ask the server alone. */
export interface ThreadMemo {
  agent?: string;
  context?: string;
  state?: ThreadState;
  unit?: Unit;
}

export function contextHash(context: object): string {
  return hash(canonicalJson(context));
}
