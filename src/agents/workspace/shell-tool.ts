import { z } from 'zod';
import { workspaceTool } from './workspace-tool.ts';

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 1_500;
/** The list goes into history, and an unpacked archive could fill it. */
const MAX_RECORDED = 500;

export const shell = workspaceTool({
  description:
    'Run a shell command in the root of the workspace. It has no input, and what it starts ends with it.',
  inputSchema: z.object({
    command: z.string().min(1),
    timeout_seconds: z
      .number()
      .positive()
      .max(MAX_SECONDS)
      .optional()
      .describe(`Default: ${DEFAULT_SECONDS}.`),
  }),
  effect: 'write',
  approval: true,
  async execute({ command, timeout_seconds: seconds = DEFAULT_SECONDS }, context) {
    const deadline = AbortSignal.timeout(Math.ceil(seconds * 1_000));
    const signal = AbortSignal.any([context.abortSignal, deadline]);
    const { output, exitCode, changed = [] } = await context.workspace.exec(command, { signal });
    if (changed.length > 0) context.record({ written: changed.slice(0, MAX_RECORDED) });
    context.abortSignal.throwIfAborted();

    if (deadline.aborted && exitCode !== 0) {
      throw new Error(`The command timed out after ${seconds} seconds.\n${output}`);
    }
    const notes = [
      exitCode === null ? 'Ended by a signal.' : `Exit code ${exitCode}.`,
      ...(changed.length > MAX_RECORDED ? [`It changed ${changed.length} files.`] : []),
    ];
    return `${output.trimEnd()}\n[${notes.join(' ')}]`.replace(/^\n/, '');
  },
});
