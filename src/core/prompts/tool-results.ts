import type { Limits } from '../limits.ts';
import type { StopReason } from '../result.ts';
import { formatNumber, oneLine } from '../text.ts';
import { ENDED_BECAUSE } from './notices.ts';

const quote = (text: string): string => JSON.stringify(oneLine(text, 200));
const listOf = (names: string[]): string => names.join(', ') || 'none';

export const NO_OUTPUT = '(no output)';

export const readResultHint = (id: string) => (offset: number) =>
  `call read_result with id "${id}" and offset ${offset} for the rest`;

export function pageFooter(id: string, start: number, end: number, length: number): string {
  return `[characters ${start} to ${end} of ${length}${end < length ? `; ${readResultHint(id)(end)}` : '; this is the end'}]`;
}

export const unknownResult = (id: string): string =>
  `No output or report with the id ${quote(id)} is kept. Use the id that a clipped text names; only the newest are kept.`;

export const unknownTool = (name: string, tools: string[]): string =>
  `There is no tool ${quote(name)}. The tools are: ${listOf(tools)}.`;

export const removedTool = (name: string): string =>
  `The tool ${quote(name)} is no longer available. Go on without it.`;

export const invalidJson = (cause: string, cut: boolean): string =>
  `The tool did not run: its arguments are not valid JSON (${cause}).${cut ? ' Your reply was cut at the output cap, so send less at once.' : ''}`;

export const invalidArguments = (cause: string): string =>
  `The tool did not run: its arguments are invalid. ${cause}`;

export const tooManyCalls = (max: number): string =>
  `The tool did not run: one step may make ${max} calls. Call it again in your next step.`;

export const notRun = (reason: StopReason): string =>
  `The tool did not run, because ${ENDED_BECAUSE[reason].replace(/^it /, 'the run ')}.`;

export const outcomeUnknown = (cause: string): string =>
  `Outcome unknown: ${cause}. The tool may or may not have had its effect, and was not run again. Check before you repeat it.`;

export const toolFailed = (cause: string): string => `The tool gave no result: ${cause}.`;

export const denied = (by?: string, reason?: string): string =>
  `The call was denied${by ? ` by ${by}` : ''} and did not run.${reason ? ` Reason: ${reason}` : ''}`;

export const wrongWorkspace = (wanted: string | undefined, found: string): string =>
  `The tool did not run: this thread's workspace is ${wanted}, and the worker that took the call holds ${found}.`;

export const modeConflict = (mode: string, background: boolean): string =>
  `mode "${mode}" conflicts with run_in_background: ${background}. Give only one of them.`;

export const unknownAgent = (name: string, agents: string[]): string =>
  `Unknown agent ${quote(name)}. The valid agents are: ${listOf(agents)}.`;

export const depthCap = ({ maxDepth }: Limits): string =>
  `You cannot spawn: the depth limit is ${maxDepth} (maxDepth), and you are at it. Do the work yourself.`;

export const childrenCap = ({ maxChildren }: Limits): string =>
  `You already have ${maxChildren} live sub-agents, which is the limit (maxChildren). Wait for a result, or cancel one.`;

export const descendantsCap = ({ maxDescendants }: Limits): string =>
  `This job already has ${maxDescendants} live sub-agents, which is the limit (maxDescendants). Wait for a result, or do the work yourself.`;

export const followUpCap = ({ maxFollowUps }: Limits): string =>
  `This sub-agent was resumed ${maxFollowUps} times, which is the limit (maxFollowUps). Spawn a new one, or do the work yourself.`;

export const tooManyMessages = (count: number): string =>
  `This sub-agent was sent ${count} messages during one assignment, which is the limit. Wait for its result.`;

export const ceilingTooLow = (ceiling: string, need: string): string =>
  `Too little budget: its ceiling leaves ${ceiling}, and it needs at least ${need} to start. Spawn one with a larger token_budget, or with none.`;

export const unfunded = (need: string): string =>
  `Too little budget is free: it needs at least ${need} to start. Finish with what you have.`;

export const unknownChild = (id: string, children: string[]): string =>
  `You have no sub-agent ${quote(id)}. Yours are: ${listOf(children.slice(-40))}.`;

export const receipt = (id: string): string =>
  `Started ${id} in the background. Its result will come as a message. Go on with other work, or end your turn to wait.`;

export const messageSent = (id: string): string => `Sent. ${id} reads it at its next step.`;

export const stillRunning = (id: string): string =>
  `${id} had not finished when this run ended. Its result will come as a message.`;

export const cancelling = (id: string): string =>
  `Cancelling ${id}. Its result will come with the work so far.`;

export const alreadyFinished = (id: string): string => `${id} has already finished.`;

export const NO_CHILDREN = 'You have no sub-agents.';

export function childLine(
  child: { id: string; agent: string; task: string },
  state: string,
  tokens: number,
): string {
  return `${child.id} (${child.agent}): ${state}, ${formatNumber(tokens)} tokens reported. Task: ${quote(child.task)}`;
}

export const NO_PROGRESS = 'It is running, and has nothing to show yet.';

export const messageUnread = (why: string): string =>
  `It finished before it read your message, and could not be resumed. ${why}`;

export const WORKER_STOPPED = 'the worker that ran it stopped';
export const NOT_ANSWERED = 'Nobody answered in time.';
