import type { Activities } from '../core/activity-types.ts';
import { checkBudget } from './budget.ts';
import { callHook } from './hooks.ts';
import type { Host } from './host.ts';
import { callModel } from './model/call-model.ts';
import { pullState, salvageAgent, watchAgents } from './other-agents.ts';
import { resolveAgent } from './resolve-agent.ts';
import { runReads } from './run-reads.ts';
import { runTool } from './run-tool.ts';

export function createActivities(host: Host): Activities {
  return {
    resolveAgent: (input) => resolveAgent(host, input),
    checkBudget: (input) => checkBudget(host, input),
    callModel: (input) => callModel(host, input),
    runReads: (input) => runReads(host, input),
    runTool: (input) => runTool(host, input),
    callHook: (input) => callHook(host, input),
    watchAgents,
    salvageAgent,
    pullState,
  };
}
