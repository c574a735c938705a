export { SubagentsError, type ErrorCode } from '../core/errors.ts';
export type { Provenance, ThreadEvent } from '../core/events.ts';
export type { Result, StopReason, Usage, Work } from '../core/result.ts';
export type * from '../core/status.ts';
export { AgentClient, type AgentClientOptions, type ThreadSummary } from './agent-client.ts';
export { checkMessage } from './checks.ts';
export type { ChildHandle } from './child.ts';
export type { Thread, ThreadOptions, Turn } from './thread.ts';
export type { SubagentProgress, ThreadUIChunk, ThreadUIMessage } from './ui/types.ts';
