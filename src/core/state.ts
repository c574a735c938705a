import type { Caller, Count, Hook, Profile, ToolRules } from './activity-types.ts';
import type { Pool } from './budget-policy.ts';
import { EMPTY_REF } from './context-log.ts';
import type { Provenance } from './events.ts';
import { newLedger, type LedgerState } from './ledger.ts';
import { DEFAULT_LIMITS, type Limits } from './limits.ts';
import type { Entry, Head } from './messages.ts';
import type { Result, StopReason, Usage, Work } from './result.ts';
import { VERSION, type RunAgentsInput, type SignalName } from './signals.ts';
import type { Approval, Budget, FileReference } from './status.ts';
import { NO_USAGE } from './usage.ts';

/** A message that the model has not been shown yet. */
export interface Letter {
  from: 'human' | 'parent';
  text: string;
  files?: FileReference[];
  /** A thread's messages have an id, and a child's a number. */
  id?: string;
  number?: number;
  /** Its share of a thread's inbox. */
  bytes?: number;
}

export type Mode = 'blocking' | 'background';

export type SlotState =
  | { kind: 'ready'; rules: ToolRules; approved: boolean; misses: number; deadline?: number }
  | { kind: 'approval'; rules: ToolRules; id: string; deadline?: number }
  | { kind: 'running' }
  | { kind: 'inspect'; child: string }
  /** Waits for a child's funding, and in blocking mode for its result. */
  | { kind: 'child'; child: string }
  | { kind: 'text'; text: string; isError: boolean }
  | { kind: 'report'; result: Result }
  | { kind: 'page'; id: string; offset: number };

/** One tool call of the open step. Waiting for it is data, so it survives continue-as-new. */
export interface Slot {
  callId: string;
  toolCallId: string;
  tool: string;
  input: unknown;
  state: SlotState;
}

export interface Answer {
  text: string;
  source: 'final_message' | 'report_turn';
  output?: unknown;
}

export interface Ending {
  reason: StopReason;
  error?: string;
  answer?: Answer;
  /** With the reason `budget`: only the output cap was met, and the pool is not spent. */
  capped?: boolean;
  /** What was last asked of the live children, and until when they are waited for. */
  children: 'kept' | 'handing_back' | 'cancelled';
  deadline: number;
}

export interface Run {
  number: number;
  provenance: Provenance;
  startedAt: number;
  steps: number;
  /** Whether the definitions are to be read again before the first step. */
  stale: boolean;
  /** How many letters in the inbox are this run's even if it ends before it reads them. */
  letters: number;
  step?: { call: number; slots: Slot[] };
  /** The model ended its turn, and the agent waits for its children. */
  waiting?: boolean;
  /** Whether the present turn began with a wake, and whether it has spawned or messaged a child. */
  woken: boolean;
  delegated: boolean;
  retry?: { since: number; count: number; at: number };
  /** Requests in a row that the provider found too long, and whether the last is still to be dealt with. */
  overflows: number;
  mustCompact?: boolean;
  corrections: number;
  /** The start of an answer that was cut at the output cap. */
  draft: string;
  ending?: Ending;
}

export interface Child {
  id: string;
  agent: string;
  /** The start of its task. */
  task: string;
  assignment: number;
  mode: Mode;
  phase: 'needs_slot' | 'needs_grant' | 'ready' | 'starting' | 'live' | 'dead' | 'finished';
  /** Its task and later messages, until a result says that they were read. */
  letters: (Letter & { number: number })[];
  /** The letter that it is being started with. */
  first?: Letter;
  sent: number;
  followUps: number;
  terms: { need: number; want: number; ceiling?: number };
  granted: number;
  /** Over its finished assignments. */
  spent: number;
  usage: Usage;
  /** Of the open assignment, as its draws have reported. */
  liveUsage: Usage;
  /** For a start that found its previous execution still open. */
  notBefore?: number;
  cause?: string;
  runId?: string;
  events: number;
  hasChildren: boolean;
  result?: Result;
}

/** A result that no model call has read yet. A `slotted` one is in the open step. */
export interface Edge {
  result: Result;
  phase: 'settled' | 'slotted' | 'appended';
  parked: boolean;
}

/** What the agent has done, for a report that no model writes. */
export interface Recorded extends Work {
  lastText: string;
  calls: string[];
  /** The children that settled. */
  children: string[];
}

/** A human's message, and what became of it. */
export interface Received {
  id: string;
  /** The number of the event that announced it. */
  event: number;
  run?: number;
  rejected?: string;
}

export interface Batch {
  queue: RunAgentsInput['tasks'];
  concurrency: number;
  results: (Result | null)[];
  /** The bytes that each result may count on. */
  allowance: number;
  /** What is left of the workflow's one payload for results beyond their allowance. */
  room: number;
}

export interface Identity extends Caller {
  /** A `task` is a root that completes; a `batch` is one with many children and no model. */
  role: 'thread' | 'child' | 'task' | 'batch';
  path: string;
  depth: number;
  parent?: { id: string; firstRunId: string };
  assignment: number;
  workspaceId?: string;
  /** As asked for by whoever started a root. */
  budget?: Budget;
  pool?: Pool;
}

/** Everything that an agent knows: plain JSON, carried whole through continue-as-new. */
export interface AgentState extends Identity {
  version: typeof VERSION;
  limits: Limits;
  profile?: Profile;

  head?: Head;
  entries: Entry[];
  nextEntry: number;
  count: Count & { cached: boolean };
  /** The task, or a thread's newest message, for digests and compaction. */
  task: string;
  /** Clipped outputs, for `read_result`. */
  shelf: { id: string; text: string }[];
  /** Tokens that results have brought in since the last model call. */
  stepTokens: number;
  slowTools: string[];

  inbox: Letter[];
  lastRead: number;
  turns: Received[];
  run?: Run;
  runs: number;
  results: { run: number; result: Result }[];
  /** Why results do not wake this thread until a human writes. */
  held?: 'stopped' | 'wake_limit' | 'budget';
  wakes: number;
  closing: boolean;
  /** Set when a child, task or batch has its result. */
  done: boolean;

  ledger: LedgerState;
  slots: LedgerState;
  /** What had been spent when a budget per message was last refilled. */
  poolBase: number;
  /** The share of the tree's pool that is known to be used. */
  poolShare: number;
  told: Record<'budget' | 'pool' | 'steps' | 'time', number>;
  /** Of this agent and its settled children. */
  usage: Usage;
  /** Whether any of that was estimated since `usageBase` was taken. */
  estimated: boolean;
  usageBase: Usage;
  recorded: Recorded;

  children: Child[];
  edges: Edge[];
  /** On a root: all that wait in its tree. */
  approvals: Approval[];
  outbox: { to: string; name: SignalName; payload: object }[];
  hooks: Hook[];
  rejected: string[];
  counters: Record<'calls' | 'children' | 'approvals' | 'outputs' | 'events' | 'changes', number>;

  /** Whether anything has happened since the thread last settled. */
  busy: boolean;
  batch?: Batch;
}

export function noRecord(): Recorded {
  return { steps: 0, toolCalls: 0, read: [], written: [], lastText: '', calls: [], children: [] };
}

export function newState(
  identity: Identity,
  grant: { granted: number; ceiling?: number } = { granted: 0 },
): AgentState {
  const root = identity.role !== 'child';
  return {
    ...identity,
    version: VERSION,
    limits: DEFAULT_LIMITS,
    entries: [],
    nextEntry: 0,
    count: { ref: EMPTY_REF, tokens: 0, bytes: 0, cached: false },
    task: '',
    shelf: [],
    stepTokens: 0,
    slowTools: [],
    inbox: [],
    lastRead: 0,
    turns: [],
    runs: 0,
    results: [],
    wakes: 0,
    closing: false,
    done: false,
    ledger: newLedger('budget', { root, ...grant }),
    // A child's one slot is its own.
    slots: { ...newLedger('slots', { root, granted: root ? 0 : 1 }), reserve: root ? 0 : 1 },
    poolBase: 0,
    poolShare: 0,
    told: { budget: 0, pool: 0, steps: 0, time: 0 },
    usage: NO_USAGE,
    estimated: false,
    usageBase: NO_USAGE,
    recorded: noRecord(),
    children: [],
    edges: [],
    approvals: [],
    outbox: [],
    hooks: [],
    rejected: [],
    counters: { calls: 0, children: 0, approvals: 0, outputs: 0, events: 0, changes: 0 },
    busy: false,
  };
}
