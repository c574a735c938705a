/**
 * One agent's escrow. At all times:
 *
 *     granted − returned = spent + reserve + hold + earmark + granted to live children + free
 *
 * Only `free` ever moves to another agent. What passes between agents are running totals, so a message
 * that arrives twice, or crosses another, is harmless.
 */

export interface Ask {
  id: number;
  need: number;
  want: number;
  /** Nothing at or below the asker can go on, so waiting will bring no refund from there. */
  stuck: boolean;
}

/** Goes up, from a child. */
export interface Draw {
  seq: number;
  returned: number;
  /** By the child and all below it, as far as it knows. */
  spent: number;
  ask?: Ask;
}

/** Goes down, from a parent. */
export interface Grant {
  granted: number;
  answered: number;
  refused: boolean;
}

interface Account extends Draw, Grant {
  child: string;
  ceiling?: number;
  /** When its ask began to wait. */
  since: number;
  /** Until the first grant is paid: what the parent must add to its own reserve along with it. */
  opening?: { surcharge: number };
}

type Waiter = Account & { ask: Ask };

export interface LedgerState {
  /** Slots for descendants are counted exactly: never waited for, and never held in stock. */
  kind: 'budget' | 'slots';
  root: boolean;
  granted: number;
  returned: number;
  ceiling?: number;
  /** By this agent and its settled children. */
  spent: number;
  reserve: number;
  hold: number;
  /** Set aside for the agent's own next call. */
  earmark: number;
  /** The agent's own request, until it is paid or refused. */
  own?: { need: number; least: number; since: number };
  refused: boolean;
  accounts: Account[];
  /** The newest draw sent. */
  sent: Draw;
  asks: number;
  /** The parent refused the last ask, and nobody here has borne that yet. */
  exhausted: boolean;
}

export interface Situation {
  now: number;
  /** How long an ask that cannot be filled waits. */
  patience: number;
  /** Whether the agent can do anything but wait. */
  working: boolean;
  /** Whether it expects to wait for long, and so gives back its free balance. */
  yielding: boolean;
}

export type Move =
  /** The agent's own request was paid or refused. */
  | { kind: 'answered' }
  | { kind: 'opened'; child: string; granted: number }
  | { kind: 'declined'; child: string }
  | { kind: 'grant'; child: string; grant: Grant }
  | { kind: 'draw'; draw: Draw };

export function newLedger(
  kind: LedgerState['kind'],
  start: { root: boolean; granted: number; ceiling?: number },
): LedgerState {
  const sent = { seq: 0, returned: 0, spent: 0 };
  const balances = { returned: 0, spent: 0, reserve: 0, hold: 0, earmark: 0 };
  return { kind, ...start, ...balances, refused: false, accounts: [], sent, asks: 0, exhausted: false };
}

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);
const balanceOf = (account: Account): number => account.granted - account.returned;
const roomOf = (account: Account): number => (account.ceiling ?? Infinity) - balanceOf(account);
const costOf = (waiter: Waiter): number => waiter.ask.need + (waiter.opening?.surcharge ?? 0);

export class Ledger {
  readonly state: LedgerState;

  constructor(state: LedgerState) {
    this.state = state;
  }

  /** What cannot be refunded if this agent ends now. */
  get committed(): number {
    return this.state.spent + this.state.hold + sum(this.state.accounts.map(balanceOf));
  }

  /** What the agent may spend on its own calls, reserve included. */
  get available(): number {
    return this.state.granted - this.state.returned - this.committed;
  }

  get free(): number {
    return this.available - this.state.reserve - this.state.earmark;
  }

  /** The spending at and below this agent, as far as it has been reported. */
  get reported(): number {
    return this.state.spent + sum(this.state.accounts.map((account) => account.spent));
  }

  /** When an ask that waits must next be looked at. */
  nextDeadline(now: number, patience: number): number {
    const starts = [...this.waiters(), ...(this.state.own ? [this.state.own] : [])].map(({ since }) => since);
    return Math.min(
      ...starts.flatMap((since) => [since + patience, since + 2 * patience]).filter((at) => at > now),
    );
  }

  /** Takes the hold for a call. False if the balance has moved since the call was priced. */
  beginCall(hold: number, reserve: number): boolean {
    if (hold + reserve > this.available) return false;
    this.withdraw();
    Object.assign(this.state, { hold, reserve });
    return true;
  }

  endCall(cost: number): void {
    this.state.hold = 0;
    this.state.spent += cost;
  }

  /** Asks to have `full` available for a call. It is answered when `state.own` is gone. */
  request({ full, least, reserve }: { full: number; least: number; reserve: number }, now: number): void {
    const { state } = this;
    // The reserve comes first, or the draw would give it back along with the free balance.
    state.reserve = Math.max(state.reserve, Math.min(reserve, this.available));
    state.earmark = 0;
    state.own = { need: full - state.reserve, least: least - state.reserve, since: now };
  }

  withdraw(): void {
    Object.assign(this.state, { own: undefined, earmark: 0, refused: false });
  }

  /** Asks for a child's first grant. `balance` answers with `opened` or `declined`. */
  open(
    child: string,
    terms: { need: number; want: number; surcharge: number; ceiling?: number },
    now: number,
  ): void {
    const { need, want, surcharge, ceiling } = terms;
    const totals = { seq: 0, granted: 0, returned: 0, spent: 0, answered: -1, refused: false };
    const ask = { id: 0, need, want, stuck: true };
    this.state.accounts.push({ child, ...totals, ceiling, ask, since: now, opening: { surcharge } });
  }

  /** Settles a child's account and gives the charge. With no figure, all that it held counts as spent. */
  close(child: string, spent?: number): number {
    const account = this.account(child);
    if (!account) return 0;
    const charge = spent ?? balanceOf(account);
    this.state.accounts.splice(this.state.accounts.indexOf(account), 1);
    this.state.spent += charge;
    return charge;
  }

  receiveDraw(child: string, draw: Draw, now: number): void {
    const account = this.account(child);
    if (!account || draw.seq <= account.seq) return;
    const ask = draw.ask && draw.ask.id > account.answered ? draw.ask : undefined;
    if (ask && ask.id !== account.ask?.id) Object.assign(account, { since: now, refused: false });
    Object.assign(account, { seq: draw.seq, returned: draw.returned, spent: draw.spent, ask });
  }

  receiveGrant(grant: Grant): void {
    const { state } = this;
    state.granted = Math.max(state.granted, grant.granted);
    if (state.sent.ask && grant.answered >= state.sent.ask.id) {
      state.sent = { ...state.sent, ask: undefined };
      state.exhausted = grant.refused;
    }
  }

  /** Pays whom it can; then draws, or refuses. Call it again after any move, as the situation may have changed. */
  balance(situation: Situation): Move[] {
    const { state } = this;
    const paid = this.pay();
    if (paid.length > 0) return paid;

    const waiters = this.waiters();
    const needs = [...waiters.map(costOf), ...(state.own ? [state.own.need] : [])];
    if (needs.length === 0) {
      state.exhausted = false;
      return this.draw(undefined, situation.yielding || state.kind === 'slots');
    }
    const stuck =
      state.kind === 'slots' || (!situation.working && state.accounts.every(({ ask }) => ask?.stuck));
    const grant = state.granted - state.returned;
    const room = (state.ceiling ?? Infinity) - (grant - Math.max(0, this.free));
    if (state.root || state.exhausted || this.free >= room || room <= 0) {
      return [...this.draw(undefined, false), ...this.refuse(waiters, stuck, situation)];
    }
    const want = sum(needs) + (state.kind === 'budget' ? grant : 0);
    const debt = Math.max(0, -this.free);
    return this.draw(
      { need: Math.min(Math.min(...needs) + debt, room), want: Math.min(want + debt, room), stuck },
      true,
    );
  }

  private account(child: string): Account | undefined {
    return this.state.accounts.find((account) => account.child === child);
  }

  private waiters(): Waiter[] {
    return this.state.accounts.filter((account): account is Waiter => account.ask !== undefined);
  }

  /** Needs come first, so that one's want never starves another's need. */
  private pay(): Move[] {
    const { state } = this;
    if (state.own && state.own.need <= this.free) {
      Object.assign(state, { earmark: Math.max(0, state.own.need), own: undefined });
      return [{ kind: 'answered' }];
    }
    const waiters = this.waiters();
    const free = this.free;
    let left = free;
    const payable = waiters.filter((waiter) => {
      const fits = costOf(waiter) <= left && waiter.ask.need <= roomOf(waiter);
      if (fits) left -= costOf(waiter);
      return fits;
    });
    if (payable.length < waiters.length || state.own) left = 0;
    const share = state.kind === 'slots' ? free : Math.floor(free / (waiters.length + 1));
    return payable.map((waiter) => {
      const { need, want } = waiter.ask;
      const extra = Math.max(0, Math.min(want - need, roomOf(waiter) - need, share - costOf(waiter), left));
      left -= extra;
      return this.answer(waiter, need + extra, false);
    });
  }

  private answer(account: Account, amount: number, refused: boolean): Move {
    const { child, opening } = account;
    const grant = {
      granted: account.granted + amount,
      answered: account.ask?.id ?? account.answered,
      refused,
    };
    Object.assign(account, grant, { ask: undefined, opening: undefined });
    this.state.reserve += opening?.surcharge ?? 0;
    return opening ? { kind: 'opened', child, granted: grant.granted } : { kind: 'grant', child, grant };
  }

  /** Pending spawns first; then one child, whose refund may serve the others; the agent itself last. */
  private refuse(waiters: Waiter[], stuck: boolean, { now, patience }: Situation): Move[] {
    const { state } = this;
    const due = ({ since }: { since: number }, times = 1): boolean =>
      stuck || now >= since + times * patience;

    const spawns = waiters.filter((waiter) => waiter.opening && due(waiter));
    if (spawns.length > 0) {
      state.exhausted = false;
      for (const { child } of spawns) this.close(child, 0);
      return spawns.map(({ child }) => ({ kind: 'declined', child }));
    }
    const refundComing = state.accounts.some((account) => account.refused && !account.ask);
    const [largest] = waiters
      .filter((waiter) => !waiter.opening && due(waiter, refundComing ? 2 : 1))
      .sort((a, b) => b.ask.need - a.ask.need);
    if (largest) {
      state.exhausted = false;
      return [this.answer(largest, Math.max(0, Math.min(this.free, roomOf(largest))), true)];
    }
    // While its children work, a root that cannot take even a small step waits for their refunds.
    if (state.own && due(state.own) && (stuck || !state.root || state.own.least <= this.free)) {
      Object.assign(state, {
        earmark: Math.max(0, this.free),
        own: undefined,
        refused: true,
        exhausted: false,
      });
      return [{ kind: 'answered' }];
    }
    return [];
  }

  /** Tells the parent, if there is anything new to tell. */
  private draw(terms: Omit<Ask, 'id'> | undefined, giveBack: boolean): Move[] {
    const { state } = this;
    if (state.root) return [];
    if (giveBack) state.returned += Math.max(0, this.free);
    const { ask, returned, seq } = state.sent;
    if (returned === state.returned && ask?.need === terms?.need && ask?.stuck === terms?.stuck) return [];
    const next = terms && { ...terms, id: ask?.id ?? ++state.asks };
    state.sent = { seq: seq + 1, returned: state.returned, spent: this.reported, ask: next };
    return [{ kind: 'draw', draw: state.sent }];
  }
}
