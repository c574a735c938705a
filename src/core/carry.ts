import { MIB } from './limits.ts';
import type { AgentState } from './state.ts';
import { jsonBytes, newest } from './text.ts';

const KEPT_MESSAGE_IDS = 5_000;
const KEPT_RESULTS_BYTES = MIB;
const KEPT_CHILDREN_BYTES = 2 * MIB;

/** Drops the oldest of what is finished and read, so that an agent's state does not grow with its age. */
export function trimState(state: AgentState): void {
  const unread = new Set(state.edges.map((edge) => edge.result.id));
  const past = state.children.filter((child) => child.phase === 'finished' && !unread.has(child.id));
  const dropped = new Set(past.slice(0, past.length - newest(past, KEPT_CHILDREN_BYTES, jsonBytes).length));
  state.children = state.children.filter((child) => !dropped.has(child));
  state.recorded.children = state.recorded.children.slice(-state.children.length);
  state.turns = state.turns.slice(-Math.max(KEPT_MESSAGE_IDS, state.inbox.length * 2));
  state.results = [...newest(state.results.slice(0, -1), KEPT_RESULTS_BYTES), ...state.results.slice(-1)];
}
