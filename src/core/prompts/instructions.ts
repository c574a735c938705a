import { formatNumber } from '../text.ts';

export interface Briefing {
  instructions: string;
  isChild: boolean;
  /** In words. */
  budget: string;
  sharedBudget: boolean;
  maxSteps?: number;
  timeLimit?: number;
  outputSchema?: object;
}

function outputRule(schema: object | undefined): string {
  return schema
    ? `Your final message must be only JSON that matches this schema:\n${JSON.stringify(schema)}`
    : '';
}

export function systemPrompt(briefing: Briefing): string {
  const { budget, maxSteps, timeLimit } = briefing;
  const limits = [
    briefing.sharedBudget
      ? `a share of a budget of ${budget}`
      : `a budget of ${budget}, for you and any sub-agents`,
    maxSteps && `${formatNumber(maxSteps)} steps`,
    timeLimit && `${formatNumber(Math.ceil(timeLimit / 1000))} seconds`,
  ];
  return [
    briefing.instructions,
    briefing.isChild &&
      'You are a sub-agent. Your parent sees only your final message, so make that a complete report.',
    `Your limits: ${limits.filter(Boolean).join('; ')}. A runtime notice tells you as they run low.`,
    outputRule(briefing.outputSchema),
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Stands in for the instructions, which may cost more than is left. */
export function digestPrompt(agent: string, outputSchema?: object): string {
  return `You are the agent "${agent}". You are shown a digest of your work so far.\n\n${outputRule(outputSchema)}`.trim();
}
