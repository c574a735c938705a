import type { StopReason } from '../result.ts';
import { formatNumber } from '../text.ts';

const LIMIT_NAMES = {
  budget: 'your budget',
  pool: 'the budget that all agents on this job share',
  steps: 'your step limit',
  time: 'your time limit',
};

export function pacingNotice(crossed: Partial<Record<keyof typeof LIMIT_NAMES, number>>): string {
  const crossings = Object.entries(crossed) as [keyof typeof LIMIT_NAMES, number][];
  const lines = crossings.map(
    ([key, share]) => `${Math.round(share * 100)}% of ${LIMIT_NAMES[key]} is used.`,
  );
  const late = crossings.some(([, share]) => share >= 0.75);
  return `${lines.join(' ')} ${late ? 'Finish what matters most and give your answer soon.' : 'Plan the rest of your work to fit.'}`;
}

export const ENDED_BECAUSE: Record<StopReason, string> = {
  finished: 'it ended its turn without a message',
  budget: 'the budget ran out',
  time_limit: 'the time limit was reached',
  step_limit: 'the step limit was reached',
  wake_limit: 'too many wakes in a row started more work',
  provider_error: "the model's provider failed",
  empty_reply: 'the model gave an empty reply',
  invalid_output: 'the answer did not match its schema',
  cancelled: 'it was cancelled',
  terminated: 'it was terminated',
  internal_error: 'of an internal error',
};

export function reportRequest(reason: StopReason, hasSchema: boolean): string {
  const form = hasSchema
    ? 'Give it as JSON that matches your schema, from what you know so far.'
    : 'Say what you found and did, what is left undone, and how to go on. Be brief, and put the most useful first.';
  return `You must stop, because ${ENDED_BECAUSE[reason]}. Tools are disabled. Write your report now. ${form}`;
}

export const COMPACTION_REQUEST =
  'The context is nearly full and will be replaced by your summary. Tools are disabled. Summarise the work so far for ' +
  'yourself: what was asked, decisions, findings with their sources, files changed, and what remains. Keep exact names, ' +
  'ids and numbers, and say which claims came from sub-agents.';

export const EMPTY_REPLY =
  'Your reply had no text and no tool call. Think less, and give your answer or call a tool.';

export function cutReply(outputCap: number): string {
  return `Your reply was cut at the output cap of ${formatNumber(outputCap)} tokens. Go on from exactly where it stopped, and finish briefly.`;
}

export function invalidOutput(error: string): string {
  return `Your answer does not match the schema: ${error}\nAnswer again, with only the corrected JSON.`;
}

export function runEnded(reason: StopReason): string {
  return `The work on the above ended early, because ${ENDED_BECAUSE[reason]}.`;
}

export const CONTEXT_LOST = 'Your earlier work on this task is no longer stored. The task began: ';

export function missingFile(name: string, cause: string): string {
  return `The attached file ${JSON.stringify(name)} could not be given to you: ${cause}`;
}

export function attachedText(name: string, text: string): string {
  return `The attached file ${JSON.stringify(name)}:\n${text}`;
}
