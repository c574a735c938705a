export { agentThread, runAgent, runAgents, subagent } from './entries.ts';
export { pendingUsage } from './hooks.ts';
export type { Result } from '../core/result.ts';
export type { RunAgentInput, RunAgentsInput, ThreadInput } from '../core/signals.ts';
