import { CODER, EXPLORER, GENERAL, LEAD, PLANNER } from '../core/prompts/built-in-agents.ts';
import { defineAgent } from './definitions.ts';
import { readOnlyWorkspaceTools as tools, workspaceTools } from './workspace/tools.ts';

export const builtInAgents = {
  /** The catalog lets it spawn every other agent. */
  lead: defineAgent({ name: 'lead', ...LEAD, tools, mcpTools: ['*'] }),
  general: defineAgent({ name: 'general', ...GENERAL, tools, subagents: ['general', 'explorer'] }),
  explorer: defineAgent({ name: 'explorer', ...EXPLORER, tools }),
  planner: defineAgent({ name: 'planner', ...PLANNER, tools }),
  coder: defineAgent({
    name: 'coder',
    ...CODER,
    tools: workspaceTools,
    mcpTools: ['*'],
    subagents: ['explorer'],
  }),
};
