import type { ContextLog } from '../core/context-log.ts';
import { MIB } from '../core/limits.ts';
import { hasFiles, textOf, userText, type Entry } from '../core/messages.ts';
import { digest, entryText, restatement, type Earlier } from '../core/prompts/digest.ts';
import { frameNotice } from '../core/prompts/frame.ts';
import { COMPACTION_REQUEST } from '../core/prompts/notices.ts';
import { ownLimit } from '../core/pacing.ts';
import { unitOf } from '../core/state-queries.ts';
import type { Run } from '../core/state.ts';
import { clipAndShelve } from '../core/step-input.ts';
import { clip, estimateTokens, fairShares } from '../core/text.ts';
import { formatAmount, missRate, ratesAt } from '../core/usage.ts';
import type { Agent } from './agent.ts';
import { afford } from './budget-check.ts';
import { restartContext } from './definitions.ts';
import { callModel } from './model-call.ts';
import { digestRequest } from './report-turn.ts';
import { takeFailure } from './retries.ts';
import { liveChildLines } from './runtime-tools.ts';

const NEAR_WINDOW = 0.9;
/** Whatever the window, as every new execution stores the context again. */
const MAX_CONTEXT_BYTES = 8 * MIB;
const RESTATED_TOKENS = 4_000;

/** Each message gets the same budget, so the context that a run starts with must leave most of it for the work. */
function affordableWindow({ state: { role, pool, run }, profile }: Agent): number {
  if (role !== 'thread' || pool?.per !== 'message' || run?.provenance !== 'human' || run.steps > 0)
    return Infinity;
  return pool.amount / missRate(ratesAt(profile.tariff, 0)) / 3;
}

/** The size of request above which a step compacts first. Undefined while there is too little to summarise. */
export function compactionThreshold(agent: Agent): number | undefined {
  const { contextWindow = Infinity, outputCap } = agent.profile;
  const window = Math.min(contextWindow, affordableWindow(agent));
  const { entries } = agent.state;
  const last = entries.findLastIndex((entry) => entry.source === 'model');
  if (last < 0) return undefined;
  if (agent.log.bytes > MAX_CONTEXT_BYTES) return 0;
  const summarised = agent.log.bytesAt(last + 2) - agent.log.bytesAt(1);
  if (window === Infinity) return undefined;
  // A file is only a reference here, and may cost any number of tokens.
  if (summarised / 4 < window / 10 && !entries.slice(0, last).some(hasFiles)) return undefined;
  return Math.max(window / 2, window * NEAR_WINDOW - outputCap);
}

/** The summary, or undefined if the loop must come round again first. If no model can write one, a digest serves. */
async function summarise(agent: Agent, run: Run, old: Entry[]): Promise<Earlier | undefined> {
  const { state } = agent;
  const ask = userText(frameNotice(COMPACTION_REQUEST));
  const whole: ContextLog = agent.log.prefix(old.length + 1);
  const fitting = Math.min(whole.bytes / 4, agent.profile.contextWindow ?? Infinity) / 2 ** run.overflows;
  const request =
    run.overflows === 0
      ? whole.with([ask])
      : digestRequest(agent, digest(state, old, Math.max(500, fitting)), ask);

  const verdict = await afford(agent, request, 'compaction');
  if (verdict.kind === 'again') return undefined;
  const outcome = verdict.kind === 'go' ? await callModel(agent, request, 'compaction', verdict) : undefined;
  if (outcome?.kind === 'failure' && outcome.cause !== 'fatal') {
    takeFailure(agent, run, outcome);
    return undefined;
  }
  const summary = outcome?.kind === 'reply' ? textOf(outcome.content).trim() : '';
  return summary ? { summary } : { digest: digest(state, old, Math.min(RESTATED_TOKENS, fitting / 4)) };
}

/** Halves what the model has yet to read, when that alone is too long. The whole stays for `read_result`. */
function halve(agent: Agent, entries: Entry[]): Entry[] {
  const sizes = entries.map(({ message }) => estimateTokens(textOf(message.content)));
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const shares = fairShares(sizes, Math.min(total, agent.profile.contextWindow ?? Infinity) / 2);
  return entries.map((entry, index) => {
    if (entry.message.role !== 'user') return entry;
    const tokens = Math.max(500, shares[index] ?? 0);
    const content = entry.message.content.map((part) =>
      part.type === 'text' ? { ...part, text: clipAndShelve(agent.state, part.text, tokens) } : part,
    );
    return { ...entry, message: { role: 'user', content } };
  });
}

/** Replaces what the model has read with a summary. What it has not read is never summarised. */
export async function compact(agent: Agent, run: Run): Promise<void> {
  const { state } = agent;
  const last = state.entries.findLastIndex((entry) => entry.source === 'model');
  let entries: Entry[];
  if (last < 0) {
    entries = halve(agent, state.entries);
  } else {
    // The last step is kept as plain text: its signed reasoning would not outlive what came before it.
    const lastStep = state.entries[last + 1]?.source === 'tools' ? state.entries.slice(last, last + 2) : [];
    const old = state.entries.slice(0, lastStep.length > 0 ? last : last + 1);
    const earlier = await summarise(agent, run, old);
    if (!earlier) return;
    const limit = ownLimit(state);
    const text = restatement({
      task: clip(state.task, RESTATED_TOKENS),
      ...earlier,
      children: liveChildLines(agent),
      balance: formatAmount(
        limit ? limit.base + limit.size - agent.ledger.reported : agent.ledger.available,
        unitOf(state),
      ),
      lastStep: lastStep.map((entry) => entryText(entry)).join('\n'),
    });
    entries = [agent.entry('summary', userText(text)), ...state.entries.slice(old.length + lastStep.length)];
  }
  restartContext(agent, entries);
  run.mustCompact = false;
  agent.emit({ type: 'notice', text: 'The context was compacted.' });
}
