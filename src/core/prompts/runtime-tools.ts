import { FIRST_GRANT, LEAST_RESERVE } from '../budget-policy.ts';
import type { Limits } from '../limits.ts';
import type { ToolSpec } from '../messages.ts';
import { formatNumber } from '../text.ts';

const text = (description: string): object => ({ type: 'string', description });
const childId = text("The sub-agent's id.");

function spec(name: string, description: string, properties: object, required: string[]): ToolSpec {
  return {
    name,
    description,
    inputSchema: { type: 'object', properties, required, additionalProperties: false },
  };
}

export function delegationTools(
  agents: { name: string; description?: string }[],
  limits: Limits,
): ToolSpec[] {
  const spawn = [
    'Start a sub-agent. It sees only the task and handoff that you give it. However it ends, you get one result with its status and report.',
    'blocking (default): the calls of one step run together, and each returns its result. background: the call returns an id, and the result comes later as a message. To wait for it, end your turn; never poll.',
    `Its spending comes out of your budget. It starts with ${formatNumber(FIRST_GRANT)} tokens or 1/32 of the job's budget if that is more (less when little is free), draws more as it needs, and returns the rest. ${formatNumber(LEAST_RESERVE)} to ${formatNumber(limits.maxReportReserve)} tokens are kept for its report, so if it runs out you get a partial one.`,
    `Limits: ${limits.maxChildren} live sub-agents of yours, ${limits.maxDescendants} in the whole job, ${limits.maxDepth} levels, ${formatNumber(limits.maxTaskBytes)} bytes for a task or handoff. Reports are clipped at ${formatNumber(limits.maxToolResultTokens)} tokens each and ${formatNumber(limits.maxStepInputTokens)} a step. After ${limits.maxWakes} wakes in a row that start more work, results no longer wake you.`,
    `Agents:\n${agents.map(({ name, description }) => `- ${name}${description ? `: ${description}` : ''}`).join('\n')}`,
  ];
  return [
    spec(
      'spawn_subagent',
      spawn.join('\n'),
      {
        subagent_type: { type: 'string', enum: agents.map((agent) => agent.name) },
        task: text('What to do, and what to report.'),
        handoff: text('What you know that it needs.'),
        mode: { type: 'string', enum: ['blocking', 'background'] },
        run_in_background: { type: 'boolean', description: 'true is the same as mode background.' },
        token_budget: {
          type: 'integer',
          description: 'A ceiling on it and all below it. Usually leave it out.',
        },
      },
      ['subagent_type', 'task'],
    ),
    spec(
      'inspect_subagents',
      'List your sub-agents, or see what one has done so far. Results reach you without this.',
      { id: childId },
      [],
    ),
    spec(
      'message_subagent',
      `Steer a live sub-agent, or resume a finished one with its context, up to ${limits.maxFollowUps} times. A resumed one reports in the background.`,
      { id: childId, message: text('What to tell it.') },
      ['id', 'message'],
    ),
    spec(
      'cancel_subagent',
      'Cancel a sub-agent and all below it. Its result still comes, with the work so far.',
      { id: childId },
      ['id'],
    ),
  ];
}

export const READ_RESULT_TOOL = spec(
  'read_result',
  'Read a clipped tool output or report, a page at a time.',
  {
    id: text('The id that the clipped text names.'),
    offset: { type: 'integer', description: 'The character to start at.' },
  },
  ['id'],
);
