import { MIB } from './limits.ts';
import type { AgentState } from './state.ts';
import { newest } from './text.ts';

const KEPT_MESSAGE_IDS = 5_000;
const KEPT_RESULTS_BYTES = MIB;
const KEPT_CHILDREN_BYTES = 2 * MIB;

/**
 * The state without the oldest of what is finished and read, so that it does not grow with an agent's age.
 * The given one stays whole: its execution still answers for what is dropped.
 */
export function trimmed(state: AgentState): AgentState {
  const unread = new Set(state.edges.map((edge) => edge.result.id));
  const past = state.children.filter((child) => child.phase === 'finished' && !unread.has(child.id));
  const dropped = new Set(past.slice(0, past.length - newest(past, KEPT_CHILDREN_BYTES).length));
  const children = state.children.filter((child) => !dropped.has(child));
  return {
    ...state,
    children,
    recorded: { ...state.recorded, children: state.recorded.children.slice(-children.length) },
    turns: state.turns.slice(-Math.max(KEPT_MESSAGE_IDS, state.inbox.length * 2)),
    results: [...newest(state.results.slice(0, -1), KEPT_RESULTS_BYTES), ...state.results.slice(-1)],
  };
}
