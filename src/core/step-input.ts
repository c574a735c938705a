import { MIB } from './limits.ts';
import { framePiece, frameResult } from './prompts/frame.ts';
import { pageFooter, readResultHint, unknownResult } from './prompts/tool-results.ts';
import type { Result } from './result.ts';
import { findChild } from './state-queries.ts';
import type { AgentState, SlotState } from './state.ts';
import { clip, estimateTokens, fairShares, newest, onBoundary, startOf } from './text.ts';

export type Filled = Extract<SlotState, { kind: 'text' | 'report' | 'page' }>;

const SHELF_CHARACTERS = 2 * MIB;
/** However many results share a step, each shows its start and how to read on. */
const LEAST_SHARE = 100;
const FRAME_TOKENS = 150;

/** What `read_result` can read: a clipped output, or a child's newest report. */
export function findReadable(state: AgentState, id: string): { text: string; result?: Result } | undefined {
  const result = findChild(state, id)?.result;
  return result ? { text: result.report, result } : state.shelf.find((item) => item.id === id);
}

function shelve(state: AgentState, text: string): string {
  const id = `output-${++state.counters.outputs}`;
  state.shelf = newest([...state.shelf, { id, text }], SHELF_CHARACTERS, (item) => item.text.length);
  return id;
}

/** Clips a text to a size, and keeps the whole for `read_result`. */
export function clipAndShelve(state: AgentState, text: string, tokens: number): string {
  if (estimateTokens(text) <= tokens) return text;
  return clip(text, tokens, { hint: readResultHint(shelve(state, text)) });
}

function wantOf(state: AgentState, item: Filled): number {
  switch (item.kind) {
    case 'text':
      return estimateTokens(item.text);
    case 'report':
      return estimateTokens(item.result.report) + FRAME_TOKENS;
    case 'page':
      return estimateTokens(findReadable(state, item.id)?.text.slice(item.offset) ?? '') + FRAME_TOKENS;
  }
}

function render(state: AgentState, item: Filled, tokens: number): string {
  const inFrame = Math.max(LEAST_SHARE, tokens - FRAME_TOKENS);
  switch (item.kind) {
    case 'text':
      return clipAndShelve(state, item.text, Math.max(LEAST_SHARE, tokens));
    case 'report':
      return frameResult(
        item.result,
        clip(item.result.report, inFrame, { hint: readResultHint(item.result.id) }),
      );
    case 'page': {
      const source = findReadable(state, item.id);
      if (!source) return unknownResult(item.id);
      const start = onBoundary(source.text, item.offset);
      const page = startOf(source.text.slice(start), inFrame);
      const footer = pageFooter(item.id, start, start + page.length, source.text.length);
      return `${source.result ? frameResult(source.result, page) : framePiece(source.text, page)}\n${footer}`;
    }
  }
}

/** The text that each result brings into the context, within the ceilings on one result and on one step. */
export function fitToStep(state: AgentState, items: Filled[]): string[] {
  const { maxToolResultTokens, maxStepInputTokens } = state.limits;
  const wants = items.map((item) => Math.min(wantOf(state, item), maxToolResultTokens));
  const shares = fairShares(wants, maxStepInputTokens - state.stepTokens);
  return items.map((item, index) => {
    const share = shares[index] ?? 0;
    state.stepTokens += share;
    return render(state, item, share);
  });
}
