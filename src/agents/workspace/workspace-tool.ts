import type { ToolContext, ToolDefinition } from '../definitions.ts';
import type { Workspace } from './workspace.ts';

export type WorkspaceContext = ToolContext & { workspace: Workspace };

export function workspaceTool<Input>(
  tool: Omit<ToolDefinition<Input>, 'execute'> & {
    execute(input: Input, context: WorkspaceContext): Promise<string>;
  },
): ToolDefinition<Input> {
  return {
    ...tool,
    usesWorkspace: true,
    execute(input, context) {
      const { workspace } = context;
      if (!workspace) throw new Error('This tool needs `usesWorkspace: true`.');
      return tool.execute(input, { ...context, workspace });
    },
  };
}
