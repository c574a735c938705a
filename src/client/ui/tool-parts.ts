import type { AgentEvent } from '../../core/events.ts';
import { isBelow } from '../../core/ids.ts';
import type { Approval } from '../../core/status.ts';
import type { ThreadUIChunk } from './types.ts';

type EventOf<Type> = Extract<AgentEvent, { type: Type }>;

/** `providerExecuted` tells `useChat` that the browser has nothing to run. */
function called(toolCallId: string, toolName: string, input: unknown): ThreadUIChunk {
  return { type: 'tool-input-available', toolCallId, toolName, input, providerExecuted: true };
}

/** A tool part for each of the thread's own calls, and for each call at any depth that asks for approval. */
export class ToolParts {
  /** The parts that wait for an output, by agent and call. */
  private readonly open = new Map<string, string>();
  /** The approvals that wait for an answer, by id. */
  private readonly asked = new Map<string, { agentId: string; toolCallId: string }>();

  call({ callId, tool, input }: EventOf<'tool_call'>, agentId: string): ThreadUIChunk[] {
    this.open.set(`${agentId} ${callId}`, callId);
    return [called(callId, tool, input)];
  }

  ask({ id, agentId, tool, input }: Approval, callId?: string): ThreadUIChunk[] {
    if (this.asked.has(id)) return [];
    const shown = this.open.get(`${agentId} ${callId}`);
    const toolCallId = shown ?? id;
    this.asked.set(id, { agentId, toolCallId });
    const request: ThreadUIChunk = { type: 'tool-approval-request', approvalId: id, toolCallId };
    return shown ? [request] : [called(toolCallId, tool, input), request];
  }

  /** Ends the parts that are open. */
  take(event: AgentEvent, agentId: string): ThreadUIChunk[] {
    if (event.type === 'approval_answered') return this.answer(event);
    if (event.type === 'tool_result') return this.result(event, agentId);
    if (event.type !== 'child_settled') return [];
    // An agent that was terminated leaves its approvals unanswered.
    return [...this.asked].flatMap(([approvalId, { agentId: asker }]) =>
      asker === event.childId || isBelow(event.childId, asker)
        ? this.answer({ approvalId, approved: false, reason: 'The agent has ended.', callId: '' })
        : [],
    );
  }

  private answer(answer: Omit<EventOf<'approval_answered'>, 'type'>): ThreadUIChunk[] {
    const { approvalId, approved, reason, callId } = answer;
    const asked = this.asked.get(approvalId);
    if (!asked) return [];
    const { agentId, toolCallId } = asked;
    this.asked.delete(approvalId);
    if (approved) this.open.set(`${agentId} ${callId}`, toolCallId);
    else this.open.delete(`${agentId} ${callId}`);
    const response: ThreadUIChunk = { type: 'tool-approval-response', approvalId, approved, reason };
    return approved ? [response] : [response, { type: 'tool-output-denied', toolCallId }];
  }

  private result({ callId, output, isError }: EventOf<'tool_result'>, agentId: string): ThreadUIChunk[] {
    const toolCallId = this.open.get(`${agentId} ${callId}`);
    if (toolCallId === undefined) return [];
    this.open.delete(`${agentId} ${callId}`);
    return [
      isError
        ? { type: 'tool-output-error', toolCallId, errorText: output }
        : { type: 'tool-output-available', toolCallId, output },
    ];
  }
}
