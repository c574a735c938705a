import type { AgentEvent } from '../../core/events.ts';
import type { SubagentProgress, ThreadUIChunk } from './types.ts';

export type ChildName = { id: string; agent: string; task: string };

/** One `data-subagent` part for each agent below the thread, rewritten as it works. */
export class SubagentParts {
  private readonly threadId: string;
  private readonly all = new Map<string, SubagentProgress>();

  constructor(threadId: string) {
    this.threadId = threadId;
  }

  start({ id, agent, task }: ChildName): ThreadUIChunk[] {
    const depth = id.slice(this.threadId.length).split('/').length - 1;
    return this.set(id, { agent, task, depth, state: 'running', toolCalls: 0 });
  }

  take(event: AgentEvent, agentId: string): ThreadUIChunk[] {
    if (event.type === 'child_started') return this.start({ ...event, id: event.childId });
    if (event.type === 'child_settled') {
      const { id, agent, status, work, report } = event.result;
      if (!this.all.has(id)) this.start({ id, agent, task: '' });
      return this.update(id, { state: status, toolCalls: work.toolCalls, report });
    }
    const known = this.all.get(agentId);
    if (event.type !== 'tool_call' || !known) return [];
    return this.update(agentId, { toolCalls: known.toolCalls + 1, tool: event.tool });
  }

  /** Leaves those that still run to the next reply. */
  handOver(): ThreadUIChunk[] {
    return [...this.all].flatMap(([id, { state }]) =>
      state === 'running' ? this.update(id, { state: 'continued' }) : [],
    );
  }

  private update(id: string, change: Partial<SubagentProgress>): ThreadUIChunk[] {
    const { tool: _, ...known } = this.all.get(id) as SubagentProgress;
    return this.set(id, { ...known, ...change });
  }

  private set(id: string, data: SubagentProgress): ThreadUIChunk[] {
    this.all.set(id, data);
    return [{ type: 'data-subagent', id, data }];
  }
}
