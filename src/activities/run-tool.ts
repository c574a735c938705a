import { ApplicationFailure, Context } from '@temporalio/activity';
import type { ToolContext, ToolDefinition } from '../agents/definitions.ts';
import type { ToolInput, ToolOutcome, ToolRules } from '../core/activity-types.ts';
import { messageOf } from '../core/errors.ts';
import * as say from '../core/prompts/tool-results.ts';
import { clipBytes, newest } from '../core/text.ts';
import { startHeartbeats } from './heartbeats.ts';
import { callerExecution, scopeOf, type Host } from './host.ts';
import { untilAborted, within } from '../core/racing.ts';
import { schemaOf } from './schemas.ts';
import { inSpan } from './telemetry.ts';
import { rulesOf } from './tool-rules.ts';

/** How long an aborted tool has to say what became of it. */
const ABORT_GRACE = 1_000;

type Said = { output: string; isError?: true };

const failed = (output: string): Said => ({ output, isError: true });

async function needsApproval(
  { approval }: ToolDefinition,
  input: unknown,
  context: ToolContext,
): Promise<boolean> {
  if (typeof approval !== 'function') return approval === true;
  const { threadId, agentId } = context;
  try {
    return await approval(input, { context: context.context, threadId, agentId });
  } catch {
    return true;
  }
}

async function execute(
  tool: ToolDefinition,
  rules: ToolRules,
  input: unknown,
  context: ToolContext,
): Promise<Said> {
  const timeout = new AbortController();
  const timer = setTimeout(
    () => timeout.abort(new Error(`it timed out after ${rules.timeout / 1000} s`)),
    rules.timeout,
  );
  const abortSignal = AbortSignal.any([context.abortSignal, timeout.signal]);
  const running = (async (): Promise<Said> => {
    const value: unknown = await tool.execute(input, { ...context, abortSignal });
    return { output: (typeof value === 'string' ? value : JSON.stringify(value)) || say.NO_OUTPUT };
  })();
  try {
    return await untilAborted(abortSignal, running);
  } catch (error) {
    if (!abortSignal.aborted) return failed(messageOf(error));
    const late = await within(
      ABORT_GRACE,
      running.catch(() => undefined),
    );
    const cause = messageOf(abortSignal.reason);
    return late ?? failed(rules.effect === 'read' ? say.toolFailed(cause) : say.outcomeUnknown(cause));
  } finally {
    clearTimeout(timer);
  }
}

export async function attemptTool(
  { catalog }: Host,
  call: ToolInput,
  abortSignal: AbortSignal,
): Promise<ToolOutcome> {
  const scope = scopeOf(call);
  const files = { read: new Set<string>(), written: new Set<string>() };
  const done = ({ output, isError }: Said): ToolOutcome => {
    const paths = (set: Set<string>): string[] | undefined =>
      set.size > 0 ? newest([...set], call.maxBytes / 4) : undefined;
    return {
      kind: 'done',
      output: clipBytes(output, call.maxBytes),
      isError,
      read: paths(files.read),
      written: paths(files.written),
    };
  };
  const context: ToolContext = {
    ...scope,
    agentId: callerExecution().workflowId,
    idempotencyKey: call.idempotencyKey,
    abortSignal,
    record({ read = [], written = [] }) {
      for (const path of read) files.read.add(path);
      for (const path of written) files.written.add(path);
    },
  };

  try {
    const tool = (await catalog.tools(catalog.agent(call.agent), scope)).get(call.tool);
    if (!tool) return done(failed(say.removedTool(call.tool)));
    const input = await (await schemaOf(tool.inputSchema)).check(call.input);
    if ('error' in input) return done(failed(say.invalidArguments(input.error)));

    const rules = rulesOf(tool, call);
    const approval = !call.approved && (await needsApproval(tool, input.value, context));
    // An earlier attempt may have run under the old rules, and a write must not start a second time.
    const repeats =
      rules.effect === 'write' && call.effect === 'idempotent' && Context.current().info.attempt > 1;
    if (repeats) return done(failed(say.outcomeUnknown(say.WORKER_STOPPED)));
    if (approval || rules.effect !== call.effect) return { kind: 'stricter', rules: { ...rules, approval } };

    if (tool.usesWorkspace) context.workspace = await catalog.workspace(scope);
    if (context.workspace && call.workspaceId !== undefined && context.workspace.id !== call.workspaceId) {
      return { kind: 'elsewhere', error: say.wrongWorkspace(call.workspaceId, context.workspace.id) };
    }
    if (abortSignal.aborted) return done(failed(say.notRun('cancelled')));
    const attributes = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': call.tool };
    return done(
      await inSpan(`execute_tool ${call.tool}`, call, attributes, async (span) => {
        const said = await execute(tool, rules, input.value, context);
        if (said.isError) span.fail('tool_error');
        return said;
      }),
    );
  } catch (error) {
    return done(failed(messageOf(error)));
  }
}

export async function runTool(host: Host, call: ToolInput): Promise<ToolOutcome> {
  const context = Context.current();
  const begun = host.slowReads.get(call.idempotencyKey);
  host.slowReads.delete(call.idempotencyKey);
  clearTimeout(begun?.expiry);
  const abort = begun?.abort ?? new AbortController();
  const stopped = (): boolean => context.cancellationDetails?.cancelRequested === true;
  context.cancelled.catch(() => abort.abort(new Error(stopped() ? 'it was cancelled' : say.WORKER_STOPPED)));

  const heartbeats = startHeartbeats();
  try {
    const outcome = await (begun?.outcome ?? attemptTool(host, call, abort.signal));
    const cutShort = abort.signal.aborted && !stopped() && outcome.kind === 'done' && outcome.isError;
    if (cutShort && call.effect !== 'write')
      throw ApplicationFailure.retryable('The worker stopped.', 'WorkerStopped');
    return outcome;
  } finally {
    heartbeats.stop();
  }
}
