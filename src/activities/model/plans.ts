import type { Catalog } from '../../agents/catalog.ts';
import type { AgentDefinition, Scope } from '../../agents/definitions.ts';
import type { CallPlan, Reply } from '../../core/activity-types.ts';
import { messageOf } from '../../core/errors.ts';
import { KIB } from '../../core/limits.ts';
import type { Head, ToolCallPart } from '../../core/messages.ts';
import * as say from '../../core/prompts/tool-results.ts';
import { jsonBytes, oneLine } from '../../core/text.ts';
import { schemaOf } from '../schemas.ts';
import { rulesOf } from '../tool-rules.ts';

const MAX_CALLS = 128;
const MAX_OUTPUT_BYTES = 256 * KIB;

export interface Planning {
  catalog: Catalog;
  agent: AgentDefinition;
  scope: Scope;
  head: Head;
  /** Whether the reply reached its output cap. */
  cut: boolean;
}

function parseJson(text: string): unknown {
  return JSON.parse(text, (_key, value: unknown) =>
    typeof value === 'string' ? value.toWellFormed() : value,
  );
}

/** Replaces the call's raw arguments with their value, or with none: the next request must be valid either way. */
function readArguments(call: ToolCallPart, cut: boolean): string | undefined {
  const raw = String(call.input).trim();
  call.input = {};
  try {
    const value = parseJson(raw === '' && !cut ? '{}' : raw);
    if (typeof value !== 'object' || value === null || Array.isArray(value))
      return say.invalidArguments('They must be an object.');
    call.input = value;
    return undefined;
  } catch (error) {
    return say.invalidJson(oneLine(messageOf(error), 200), cut);
  }
}

async function plan(
  { catalog, agent, scope, head }: Planning,
  { toolName, input }: ToolCallPart,
): Promise<CallPlan> {
  const spec = head.tools.find(({ name }) => name === toolName);
  // At the depth limit the tool is not offered, and the workflow's refusal says why.
  if (spec ? !spec.effect : toolName === 'spawn_subagent' && agent.subagents?.length)
    return { kind: 'runtime' };
  if (!spec)
    return {
      kind: 'invalid',
      error: say.unknownTool(
        toolName,
        head.tools.map(({ name }) => name),
      ),
    };

  const tool = (await catalog.tools(agent, scope)).get(toolName);
  if (!tool) return { kind: 'invalid', error: say.removedTool(toolName) };
  const checked = await (await schemaOf(tool.inputSchema)).check(input);
  return 'error' in checked
    ? { kind: 'invalid', error: say.invalidArguments(checked.error) }
    : { kind: 'tool', ...rulesOf(tool, spec) };
}

/** Says how each call is to run. This is recorded, so a changed tool can never break replay. */
export function planCalls(planning: Planning, calls: ToolCallPart[]): Promise<CallPlan[]> {
  const ids = new Set<string>();
  return Promise.all(
    calls.map(async (call, index): Promise<CallPlan> => {
      if (call.toolCallId === '' || ids.has(call.toolCallId))
        call.toolCallId = `${call.toolCallId || 'call'}_${index}`;
      ids.add(call.toolCallId);
      const error =
        readArguments(call, planning.cut) ?? (index >= MAX_CALLS ? say.tooManyCalls(MAX_CALLS) : undefined);
      if (error !== undefined) return { kind: 'invalid', error };
      return plan(planning, call).catch((cause: unknown) => ({
        kind: 'invalid',
        error: say.toolFailed(oneLine(messageOf(cause), 600)),
      }));
    }),
  );
}

/** Models often wrap JSON in a code fence, or in a sentence. */
function findJson(text: string): unknown {
  const fenced = /```(?:json)?[ \t]*\r?\n([^]*?)```/i.exec(text)?.[1];
  const braced = text.slice(text.search(/[{[]/), Math.max(text.lastIndexOf('}'), text.lastIndexOf(']')) + 1);
  for (const candidate of [text, fenced ?? '']) {
    try {
      return parseJson(candidate);
    } catch {
      continue;
    }
  }
  return parseJson(braced || text);
}

export async function checkOutput({ output }: AgentDefinition, text: string): Promise<Reply['output']> {
  if (!output) return undefined;
  try {
    const checked = await (await schemaOf(output)).check(findJson(text));
    return jsonBytes(checked) > MAX_OUTPUT_BYTES
      ? { error: 'It is larger than 256 KiB, which is the limit.' }
      : checked;
  } catch (error) {
    return { error: `It is not JSON (${oneLine(messageOf(error), 200)}).` };
  }
}
