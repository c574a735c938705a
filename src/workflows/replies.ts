import type { Reply } from '../core/activity-types.ts';
import { textOf } from '../core/messages.ts';
import { cutReply, EMPTY_REPLY, invalidOutput } from '../core/prompts/notices.ts';
import { hasInput, liveChildren } from '../core/state-queries.ts';
import type { Answer, Run } from '../core/state.ts';
import { formatNumber } from '../core/text.ts';
import type { Agent } from './agent.ts';
import { beginEnding } from './ending.ts';
import { wake } from './runs.ts';
import { openStep } from './slots.ts';

/** Closes the edges whose results were in a request that has now been answered. */
export function attendResults({ state }: Agent): void {
  state.edges = state.edges.filter((edge) => edge.phase !== 'appended');
  state.stepTokens = 0;
}

export function takeReply(agent: Agent, run: Run, reply: Reply, outputCap: number): void {
  const { state } = agent;
  const calls = reply.content.filter((part) => part.type === 'tool-call');
  const text = textOf(reply.content);
  attendResults(agent);
  run.steps++;
  run.overflows = 0;
  state.recorded.steps++;
  if (text.trim() !== '') state.recorded.lastText = run.draft + text;
  // Providers refuse a message that holds only reasoning.
  if (text.trim() !== '' || calls.length > 0) {
    agent.append('model', { role: 'assistant', content: reply.content }, String(state.counters.calls));
  }
  if (calls.length > 0) openStep(agent, run, calls, reply.plans);
  else if (!run.ending) judgeAnswer(agent, run, reply, outputCap);
}

/** A reply with no tool call ends the model's turn, unless it is blank, cut or invalid. */
function judgeAnswer(agent: Agent, run: Run, reply: Reply, outputCap: number): void {
  const { state } = agent;
  const text = run.draft + textOf(reply.content);
  const blank = text.trim() === '';
  const moreToCome = hasInput(state) || liveChildren(state).length > 0;
  const mayCorrect = run.corrections < state.limits.maxCorrections;
  const correct = (notice: string): void => {
    run.corrections++;
    agent.notice(notice);
  };

  if (reply.finish === 'content-filter') {
    return beginEnding(agent, 'provider_error', {
      error: "The provider's content filter stopped the reply.",
    });
  }
  if (blank && (!moreToCome || reply.finish === 'length')) {
    if (reply.finish === 'length' && outputCap < agent.profile.outputCap) return beginEnding(agent, 'budget');
    const error = `The model's reply was blank ${run.corrections + 1} times, last with the finish reason ${reply.finish}.`;
    return mayCorrect ? correct(EMPTY_REPLY) : beginEnding(agent, 'empty_reply', { error });
  }
  if (reply.output && 'error' in reply.output && !moreToCome) {
    const { error } = reply.output;
    return mayCorrect ? correct(invalidOutput(error)) : beginEnding(agent, 'invalid_output', { error });
  }
  const output = reply.output && 'value' in reply.output ? reply.output.value : undefined;
  const answer: Answer | undefined = blank ? undefined : { text, source: 'final_message', output };
  if (reply.finish === 'length' && !reply.output) {
    run.draft = text;
    const error = `The answer was cut at the output cap of ${formatNumber(outputCap)} tokens.`;
    const capped = outputCap === agent.profile.outputCap;
    return mayCorrect
      ? correct(cutReply(outputCap))
      : beginEnding(agent, 'budget', { error, answer, capped });
  }
  endTurn(agent, run, answer);
}

function endTurn(agent: Agent, run: Run, answer: Answer | undefined): void {
  const { state } = agent;
  run.corrections = 0;
  if (run.woken) state.wakes = run.delegated ? state.wakes + 1 : 0;
  if (hasInput(state)) wake(agent, run);
  else if (state.role !== 'thread' && liveChildren(state).length > 0) run.waiting = true;
  else beginEnding(agent, 'finished', { answer });
}
