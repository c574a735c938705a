import type { AgentEvent, TextEvent } from '../../core/events.ts';
import type { Approval } from '../../core/status.ts';
import { SubagentParts, type ChildName } from './subagent-parts.ts';
import { ToolParts } from './tool-parts.ts';
import type { ThreadUIChunk } from './types.ts';

export const replyId = (messageId: string): string => `${messageId}:reply`;

/**
 * Turns the events that follow a human's message into the chunks of one assistant message, wakes included.
 * Sub-agents pass to the next reply when its message arrives, and the thread itself at its next model call.
 */
export class Reply {
  /** Set once the thread has turned to a later message. */
  over = false;
  private readonly threadId: string;
  private readonly subagents: SubagentParts;
  private readonly tools = new ToolParts();
  /** Until this is set, the thread's own events are the end of the reply before. */
  private begun = false;
  private superseded = false;
  /** `sent` counts characters of text. `others` are the step's other chunks, which a reset removes with the text. */
  private step?: { call: number; sent: number; others: ThreadUIChunk[]; failed?: boolean };

  constructor(threadId: string) {
    this.threadId = threadId;
    this.subagents = new SubagentParts(threadId);
  }

  /** Shows what was still open when the message arrived. */
  inherit(children: ChildName[], approvals: Approval[] = []): ThreadUIChunk[] {
    return [
      ...children.flatMap((child) => this.subagents.start(child)),
      ...approvals.flatMap((approval) => this.tools.ask(approval)),
    ];
  }

  take(event: AgentEvent | TextEvent, agentId = this.threadId): ThreadUIChunk[] {
    if (this.over || event.type === 'text_reset') return [];
    const own = agentId === this.threadId;
    if (event.type === 'text') return own ? this.text(event.call, event.delta) : [];

    const others = [...this.tools.take(event, agentId), ...this.shared(event, agentId)];
    this.step?.others.push(...others);
    return own ? [...others, ...this.ofThread(event)] : others;
  }

  end(): ThreadUIChunk[] {
    return this.step ? [{ type: 'finish-step' }, { type: 'finish' }] : [{ type: 'finish' }];
  }

  private shared(event: AgentEvent, agentId: string): ThreadUIChunk[] {
    if (this.superseded) return [];
    if (event.type === 'approval_requested') return this.tools.ask(event.approval, event.callId);
    if (event.type !== 'message' || agentId !== this.threadId) return this.subagents.take(event, agentId);
    this.superseded = true;
    return this.subagents.handOver();
  }

  private ofThread(event: AgentEvent): ThreadUIChunk[] {
    if (event.type === 'run_started' || event.type === 'model_started') {
      this.over = this.superseded;
      this.begun = true;
    }
    if (this.over || !this.begun) return [];
    switch (event.type) {
      case 'model_started':
        return event.purpose === 'compaction' ? [] : this.startStep(event.call);
      case 'model_finished': {
        const rest = this.text(event.call, event.text.slice(this.step?.sent));
        return event.text === '' ? [] : [...rest, { type: 'text-end', id: String(event.call) }];
      }
      case 'model_failed':
        if (this.step?.call !== event.call) return [];
        this.step.failed = true;
        return this.step.sent > 0 ? [{ type: 'reset-step' }, ...this.step.others] : [];
      case 'tool_call':
        return this.tools.call(event, this.threadId);
      case 'run_finished': {
        const { status, stopReason } = event.result;
        // The next call is no retry, and a reset of it must not take this part.
        if (this.step) this.step.failed = false;
        return status === 'completed' ? [] : [{ type: 'data-outcome', data: { status, stopReason } }];
      }
      default:
        return [];
    }
  }

  /** A retry goes on in the step that failed. */
  private startStep(call: number): ThreadUIChunk[] {
    const last = this.step;
    this.step = { call, sent: 0, others: last?.failed ? last.others : [] };
    if (last?.failed) return [];
    return last ? [{ type: 'finish-step' }, { type: 'start-step' }] : [{ type: 'start-step' }];
  }

  private text(call: number, delta: string): ThreadUIChunk[] {
    if (this.step?.call !== call || delta === '') return [];
    const id = String(call);
    const start: ThreadUIChunk[] = this.step.sent === 0 ? [{ type: 'text-start', id }] : [];
    this.step.sent += delta.length;
    return [...start, { type: 'text-delta', id, delta }];
  }
}
