import { workflowInfo } from '@temporalio/workflow';
import type { BudgetInput, Caller, Profile, ReadsOutcome } from '../core/activity-types.ts';
import { ContextLog } from '../core/context-log.ts';
import type { AgentEvent } from '../core/events.ts';
import { Ledger } from '../core/ledger.ts';
import { userText, type Entry, type Turn } from '../core/messages.ts';
import { frameNotice } from '../core/prompts/frame.ts';
import type { Usage } from '../core/result.ts';
import type { AgentState } from '../core/state.ts';
import type { Source } from '../core/status.ts';
import { addUsage } from '../core/usage.ts';
import type { StoredEvent } from '../core/views.ts';
import { Jobs } from './jobs.ts';
import { TaskBoundaries } from './task-boundaries.ts';

/** What a client that waits for a result is woken for. */
const CHANGES = new Set<AgentEvent['type']>(['run_finished', 'settled', 'rejected']);

/** An agent's state, and what one execution derives from it. */
export class Agent {
  readonly id = workflowInfo().workflowId;
  readonly state: AgentState;
  readonly ledger: Ledger;
  readonly slots: Ledger;
  /** The head and the entries: what a step sends. */
  log = new ContextLog();
  /** The request of the model call in flight, for a worker that lacks it. */
  request: ContextLog | undefined;
  /** A budget check that was made with the last step's reads, and what it was asked. */
  earlyCheck: (NonNullable<ReadsOutcome['checked']> & { input: BudgetInput }) | undefined;
  /** What this execution has seen, for transcripts and watchers. */
  readonly transcript: Entry[];
  readonly events: StoredEvent[] = [];
  readonly firstEvent: number;
  /** The newest model call when its events were last read. It is not in history, so only a query may use it. */
  watchedAtCall = -Infinity;
  /** The execution that has the events and messages before these. */
  previousRunId = workflowInfo().continuedFromExecutionRunId;
  readonly jobs = new Jobs(() => this.react());
  readonly boundaries = new TaskBoundaries();
  /** When this execution began, and how large its history was once the state was in it. */
  start = { at: 0, events: 0, bytes: 0 };
  /** The state as it was handed to the next execution. */
  frozen: string | undefined;
  readonly react: () => void;

  constructor(state: AgentState, react: (agent: Agent) => void) {
    this.state = state;
    this.ledger = new Ledger(state.ledger);
    this.slots = new Ledger(state.slots);
    this.transcript = [...state.entries];
    this.firstEvent = state.counters.events;
    this.react = () => {
      if (this.frozen === undefined) react(this);
    };
    this.replaceContext(state.entries);
  }

  /** Until this is called, nothing that decides a command may read the clock or the history's length. */
  begin(): void {
    const { historyLength: events, historySize: bytes } = workflowInfo();
    this.start = { at: Date.now(), events, bytes };
    this.boundaries.needed = true;
  }

  get caller(): Caller {
    const { agent, threadId, context } = this.state;
    return { agent, threadId, context };
  }

  get profile(): Profile {
    if (!this.state.profile) throw new Error('The agent was used before its definition was read.');
    return this.state.profile;
  }

  emit(event: AgentEvent, childEvents?: number): void {
    this.events.push({ at: Date.now(), event, childEvents });
    this.state.counters.events++;
    if (CHANGES.has(event.type)) this.state.counters.changes++;
  }

  /** Numbers a message and adds it to the transcript, but not yet to the context. */
  entry(source: Source, message: Turn, id?: string): Entry {
    const entry = { seq: this.state.nextEntry++, run: this.state.runs, source, id, message };
    this.transcript.push(entry);
    return entry;
  }

  append(source: Source, message: Turn, id?: string): void {
    this.state.entries.push(this.entry(source, message, id));
    this.log = this.log.with([message]);
  }

  notice(text: string): void {
    this.append('notice', userText(frameNotice(text)));
    this.emit({ type: 'notice', text });
  }

  replaceContext(entries: Entry[]): void {
    const { head } = this.state;
    this.state.entries = entries;
    this.log = new ContextLog().with([...(head ? [head] : []), ...entries.map((entry) => entry.message)]);
  }

  addUsage(usage: Usage): void {
    this.state.usage = addUsage(this.state.usage, usage);
    this.state.estimated ||= usage.estimated;
  }
}
