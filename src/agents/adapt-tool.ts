import type { Tool } from 'ai';
import type { ToolDefinition } from './definitions.ts';

type ModelOutput = Awaited<ReturnType<NonNullable<Tool['toModelOutput']>>>;

/** Gives both kinds of tool one shape. They cannot be told apart, so `execute` gets the options of both. */
export function adaptTool(given: ToolDefinition | Tool): ToolDefinition {
  const own = given as ToolDefinition;
  const { needsApproval, toModelOutput, description } = given as Tool;
  return {
    description: typeof description === 'function' ? description({ context: {} }) : (description ?? ''),
    inputSchema: own.inputSchema,
    effect: own.effect ?? 'write',
    timeout: own.timeout,
    usesWorkspace: own.usesWorkspace,
    approval:
      own.approval ??
      (typeof needsApproval === 'function'
        ? async (input, { context }) => needsApproval(input, { toolCallId: '', messages: [], context })
        : needsApproval),
    async execute(input, context) {
      const options = { ...context, toolCallId: context.idempotencyKey, messages: [] };
      const output = await finalValue(await own.execute(input, options));
      if (!toModelOutput) return output;
      return fromModelOutput(await toModelOutput({ toolCallId: options.toolCallId, input, output }));
    },
  };
}

/** A streaming tool's result is the last value that it yields. */
async function finalValue(result: unknown): Promise<unknown> {
  if (!(result instanceof Object && Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (const value of result as AsyncIterable<unknown>) last = value;
  return last;
}

function fromModelOutput(output: ModelOutput): unknown {
  switch (output.type) {
    case 'text':
    case 'json':
      return output.value;
    case 'error-text':
      throw new Error(output.value);
    case 'error-json':
      throw new Error(JSON.stringify(output.value));
    case 'execution-denied':
      throw new Error(output.reason ?? 'The tool refused to run.');
    case 'content':
      return output.value.map((part) => (part.type === 'text' ? part.text : notShown(part.type))).join('\n');
  }
}

export function notShown(kind: string): string {
  return `[${kind} content left out: only text is passed on]`;
}
