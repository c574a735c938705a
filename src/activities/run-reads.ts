import type { ReadsInput, ReadsOutcome, ToolInput, ToolOutcome } from '../core/activity-types.ts';
import { toolMessage } from '../core/messages.ts';
import { within } from '../core/racing.ts';
import { estimateTokens } from '../core/text.ts';
import { cacheRequest, priceRequest } from './budget.ts';
import type { Host } from './host.ts';
import { attemptTool } from './run-tool.ts';

/** A local activity holds back its workflow's signals. */
const LOCAL_TIME = 1_000;
const TAKEOVER_TIME = 10_000;

/** A read that is slow goes on running here, so that the normal activity need not start it again. */
async function read(host: Host, call: ToolInput): Promise<ToolOutcome> {
  const abort = new AbortController();
  const outcome = attemptTool(host, call, abort.signal);
  const quick = await within(LOCAL_TIME, outcome);
  if (quick) return quick;
  const expiry = setTimeout(() => {
    host.slowReads.delete(call.idempotencyKey);
    abort.abort(new Error('another worker took it over'));
  }, TAKEOVER_TIME).unref();
  host.slowReads.set(call.idempotencyKey, { outcome, abort, expiry });
  return { kind: 'slow' };
}

/** Checks the budget for the request that these outputs will make, unless they are still to be clipped. */
async function checkNext(
  host: Host,
  { calls, next }: ReadsInput,
  outcomes: ToolOutcome[],
): Promise<ReadsOutcome['checked']> {
  if (!next || !outcomes.every((outcome) => outcome.kind === 'done')) return undefined;
  const { maxToolResultTokens, maxStepInputTokens } = host.catalog.limits;
  const sizes = outcomes.map(({ output }) => estimateTokens(output));
  if (Math.max(...sizes) > maxToolResultTokens || sizes.reduce((a, b) => a + b) > maxStepInputTokens)
    return undefined;

  const message = toolMessage(
    outcomes.map(({ output, isError }, index) => ({
      toolCallId: next.toolCallIds[index]!,
      tool: calls[index]!.tool,
      text: output,
      isError: isError === true,
    })),
  );
  const { budget } = next;
  const tail = { ...budget.tail, messages: [...budget.tail.messages, message] };
  const request = cacheRequest(host, tail);
  if (!request) return undefined;
  const tailBytes = request.bytes - budget.counted.bytes;
  return { request: request.ref, answer: await priceRequest(host, { ...budget, tail, tailBytes }) };
}

/** A step's quick reads and the next budget check, in one local activity: each costs the workflow an activation. */
export async function runReads(host: Host, input: ReadsInput): Promise<ReadsOutcome> {
  const outcomes = await Promise.all(input.calls.map((call) => read(host, call)));
  return { outcomes, checked: await checkNext(host, input, outcomes) };
}
