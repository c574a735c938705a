import { condition } from '@temporalio/workflow';
import { CAUTION, leastReserve, REPORT_TOKENS, type Go, type Terms } from '../core/budget-policy.ts';
import { ContextLog } from '../core/context-log.ts';
import { textOf, userText, type Turn } from '../core/messages.ts';
import { digest } from '../core/prompts/digest.ts';
import { frameNotice } from '../core/prompts/frame.ts';
import { digestPrompt } from '../core/prompts/instructions.ts';
import { reportRequest } from '../core/prompts/notices.ts';
import type { Answer, Ending, Run } from '../core/state.ts';
import { missRate, ratesAt } from '../core/usage.ts';
import type { Agent } from './agent.ts';
import { afford } from './budget-check.ts';
import { appendResults } from './inbox.ts';
import { callModel } from './model-call.ts';
import { attendResults } from './replies.ts';

const DIGEST_TOKENS = { most: 32_000, least: 100 };
const LEAST_REPORT_OUTPUT = 256;

type Funded = { request: ContextLog; go: Go };

/** A request that stands alone: no tools, no old reasoning, and none of the instructions' cost. */
export function digestRequest(agent: Agent, text: string, ask: Turn, outputSchema?: object): ContextLog {
  const head = { role: 'system' as const, content: digestPrompt(agent.state.agent, outputSchema), tools: [] };
  return new ContextLog().with([head, userText(text), ask]);
}

/** The largest digest that the terms pay for, with room for a reply. */
async function fundDigest(
  agent: Agent,
  ask: Turn,
  terms: Partial<Terms> & { reserve: number },
  most: number,
): Promise<Funded | undefined> {
  const { state, profile } = agent;
  const rates = ratesAt(profile.tariff, 0);
  const room = agent.ledger.available - terms.reserve;
  const leastOutput = Math.max(LEAST_REPORT_OUTPUT, Math.floor(room / 4 / (rates.output || 1)));
  let tokens = Math.min(most, (room * 0.75) / (missRate(rates) || 1) / CAUTION);
  while (tokens >= DIGEST_TOKENS.least) {
    const request = digestRequest(
      agent,
      digest(state, state.entries, Math.floor(tokens)),
      ask,
      profile.outputSchema,
    );
    const verdict = await afford(agent, request, 'report', { ...terms, leastOutput });
    if (verdict.kind === 'go') return { request, go: verdict };
    if (verdict.kind !== 'hand_back') return undefined;
    tokens *= 0.9 * Math.min(1, verdict.inputRoom / verdict.inputTokens);
  }
  return undefined;
}

/** On the full context if that is affordable, and otherwise on a digest. */
async function fundReport(
  agent: Agent,
  ask: Turn,
  { first, tooLong }: { first: boolean; tooLong: boolean },
): Promise<Funded | undefined> {
  const { ledger, profile } = agent;
  const retry = leastReserve(profile.tariff);
  const reserve = first && ledger.available >= 2 * retry ? retry : 0;
  const terms = { reserve, spare: 0, canDraw: false, leastOutput: REPORT_TOKENS };
  if (!tooLong) {
    const request = agent.log.with([ask]);
    const verdict = await afford(agent, request, 'report', terms);
    if (verdict.kind !== 'hand_back') return verdict.kind === 'go' ? { request, go: verdict } : undefined;
  }
  const window = Math.min(profile.contextWindow ?? Infinity, tooLong ? agent.log.bytes / 4 : Infinity);
  return fundDigest(agent, ask, terms, Math.min(DIGEST_TOKENS.most, window / 2));
}

/** One model call with tools disabled, paid from all that the agent has left, and retried once. */
export async function reportTurn(agent: Agent, run: Run, ending: Ending): Promise<Answer | undefined> {
  const { state } = agent;
  const deadline = Date.now() + state.limits.reportTimeout;
  const ask = userText(frameNotice(reportRequest(ending.reason, agent.profile.outputSchema !== undefined)));
  let tooLong = run.mustCompact === true;

  for (const first of [true, false]) {
    appendResults(agent);
    const funded = await fundReport(agent, ask, { first, tooLong });
    if (!funded) break;
    const outcome = await callModel(
      agent,
      funded.request,
      'report',
      funded.go,
      Math.max(1, deadline - Date.now()),
    );
    if (outcome.kind === 'reply') {
      const text = textOf(outcome.content);
      if (text.trim() === '') break;
      attendResults(agent);
      state.recorded.lastText = text;
      agent.append('notice', ask);
      agent.append(
        'model',
        { role: 'assistant', content: [{ type: 'text', text }] },
        String(state.counters.calls),
      );
      const output = outcome.output && 'value' in outcome.output ? outcome.output.value : undefined;
      return { text, source: 'report_turn', output };
    }
    const pause = outcome.cause === 'transient' ? (outcome.retryAfter ?? state.limits.retryDelay) : 0;
    if (!first || outcome.cause === 'fatal' || run.ending !== ending || Date.now() + pause >= deadline) break;
    tooLong ||= outcome.cause === 'overflow';
    if (pause > 0) await condition(() => run.ending !== ending, pause);
    if (run.ending !== ending) break;
  }
  return undefined;
}
