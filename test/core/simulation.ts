import {
  decide,
  firstGrant,
  leastReserve,
  readingReserve,
  reserveFor,
} from '../../src/core/budget-policy.ts';
import { Ledger, newLedger, type Move } from '../../src/core/ledger.ts';
import { DEFAULT_LIMITS } from '../../src/core/limits.ts';

export interface Scenario {
  seed: number;
  pool: number;
  fanOut: number;
  depth: number;
  /** Whether agents read without end. */
  greedy: boolean;
  /** The share of each request that the provider has cached. */
  cached: number;
  lostAttempts: number;
  repeatedSignals: number;
  deaths: number;
  /** Whether draws also end by their deadline. */
  deadlines: boolean;
}

interface Node {
  id: string;
  parent?: Node;
  depth: number;
  ceiling?: number;
  ledger: Ledger;
  /** Open accounts, by id. A child that waits for its first grant has no node yet. */
  children: Map<string, { node?: Node; blocking: boolean; ceiling?: number }>;
  unread: number;
  phase: 'ready' | 'calling' | 'handing_back' | 'done';
  context: number;
  fresh: number;
  stepsLeft: number;
  billed: number;
  reports: number;
}

const TARIFF = { unit: 'tokens', weights: DEFAULT_LIMITS.weights } as const;

/** Drives real ledgers as the workflows do, with signals that are late, out of order and repeated. */
export class Simulation {
  readonly nodes: Node[] = [];
  readonly root: Node;
  readonly violations: string[] = [];
  readonly seen = { draws: 0, refusals: 0, declined: 0, handBacks: 0, deaths: 0, lost: 0, repeats: 0 };
  billed = 0;
  readonly #scenario: Scenario;
  readonly #signals: (() => void)[] = [];
  #state: number;
  #now = 0;

  constructor(scenario: Scenario) {
    this.#scenario = scenario;
    this.#state = scenario.seed >>> 0 || 1;
    this.root = this.#start('root', undefined, scenario.pool);
  }

  run(): this {
    for (let turn = 0; turn < 200_000; turn++) {
      const actors = this.nodes.filter((node) => this.#canAct(node));
      const pick = this.#below(actors.length + this.#signals.length);
      if (actors.length + this.#signals.length === 0) {
        if (this.nodes.some((node) => node.phase !== 'done')) this.violations.push('deadlock');
        return this;
      }
      this.#now++;
      if (pick < actors.length) this.#act(actors[pick]!);
      else this.#signals.splice(pick - actors.length, 1)[0]!();
      if (this.#chance(this.#scenario.deaths)) this.#kill(this.nodes[this.#below(this.nodes.length)]!);
    }
    this.violations.push('no end');
    return this;
  }

  #random(): number {
    this.#state = (Math.imul(this.#state, 1664525) + 1013904223) >>> 0;
    return this.#state / 2 ** 32;
  }
  #below = (limit: number) => Math.floor(this.#random() * limit);
  #chance = (share: number) => this.#random() < share;

  #start(id: string, parent: Node | undefined, granted: number, ceiling?: number): Node {
    const node: Node = {
      id,
      parent,
      ceiling,
      depth: parent ? parent.depth + 1 : 0,
      ledger: new Ledger(newLedger('budget', { root: !parent, granted, ceiling })),
      children: new Map(),
      unread: 0,
      phase: 'ready',
      context: 0,
      fresh: 500,
      stepsLeft: this.#scenario.greedy ? Infinity : 1 + this.#below(8),
      billed: 0,
      reports: 0,
    };
    this.nodes.push(node);
    return node;
  }

  #signal(to: Node, deliver: () => void): void {
    const once = () => {
      if (to.phase === 'done') return;
      deliver();
      this.#balance(to);
    };
    this.#signals.push(once);
    while (this.#chance(this.#scenario.repeatedSignals)) {
      this.seen.repeats++;
      this.#signals.push(once);
    }
  }

  #canAct(node: Node): boolean {
    if (node.phase === 'handing_back') return node.children.size === 0;
    if (node.phase !== 'ready') return node.phase === 'calling';
    const blocked = [...node.children.values()].some((child) => child.blocking || !child.node);
    const waitsForChildren = node.stepsLeft <= 0 && node.children.size > 0 && node.unread === 0;
    return !node.ledger.state.own && !blocked && !waitsForChildren;
  }

  #act(node: Node): void {
    if (node.phase === 'calling') this.#endCall(node);
    else if (node.phase === 'handing_back') this.#report(node);
    else if (node.stepsLeft <= 0 && node.unread === 0) this.#settle(node);
    else this.#beginCall(node);
    this.#balance(node);
  }

  #beginCall(node: Node): void {
    const { ledger } = node;
    const terms = {
      tariff: TARIFF,
      available: ledger.available,
      reserve: reserveFor(TARIFF, node.context + node.fresh, node.children.size + node.unread, 16_000),
      spare: ledger.state.refused ? 0 : leastReserve(TARIFF),
      outputCap: 8_192,
      leastOutput: 1_024,
      canDraw: !ledger.state.refused,
    };
    const verdict = decide(terms, node.context + Math.ceil(node.fresh * 1.6));
    if (verdict.kind === 'draw') ledger.request(verdict, this.#now);
    else if (verdict.kind === 'hand_back') this.#handBack(node);
    else if (ledger.beginCall(verdict.hold, verdict.reserve)) node.phase = 'calling';
    else this.violations.push(`${node.id} was told to go with more than it has`);
  }

  #charge(node: Node, cost: number): void {
    node.ledger.endCall(cost);
    this.billed += cost;
    if (this.billed > this.#scenario.pool) this.violations.push('overspend');
    for (let payer: Node | undefined = node; payer; payer = payer.parent) {
      payer.billed += cost;
      if (payer.billed > (payer.ceiling ?? Infinity)) this.violations.push(`${payer.id} passed its ceiling`);
    }
  }

  #endCall(node: Node): void {
    const { cached, lostAttempts, depth, fanOut } = this.#scenario;
    const { hold } = node.ledger.state;
    node.phase = 'ready';
    if (this.#chance(lostAttempts)) {
      this.seen.lost++;
      return this.#charge(node, hold);
    }
    const output = 50 + this.#below(900);
    this.#charge(node, Math.ceil(node.context * (1 - cached)) + node.fresh + output);
    const first = node.context === 0;
    Object.assign(node, {
      context: node.context + node.fresh,
      fresh: output + this.#below(10_000),
      unread: 0,
    });
    node.stepsLeft--;
    if (
      node.depth >= depth ||
      this.nodes.length > 60 ||
      node.stepsLeft < 0 ||
      !this.#chance(first ? 0.9 : 0.05)
    )
      return;

    for (let count = 1 + this.#below(fanOut); count > 0; count--) {
      const id = `${node.id}/${this.#now}.${count}`;
      const grant = firstGrant(TARIFF, 500, this.#scenario.pool);
      const ceiling = this.#chance(0.25) ? grant.need + this.#below(100_000) : undefined;
      node.children.set(id, { blocking: this.#chance(0.5), ceiling });
      node.ledger.open(id, { ...grant, ceiling, surcharge: readingReserve(TARIFF) }, this.#now);
    }
  }

  #handBack(node: Node): void {
    if (node.phase === 'calling') this.#charge(node, node.ledger.state.hold);
    node.phase = 'handing_back';
    node.ledger.withdraw();
    for (const [id, child] of node.children) {
      const started = child.node;
      if (started) this.#signal(started, () => this.#handBack(started));
      else this.#close(node, id, 0);
    }
  }

  #report(node: Node): void {
    const { available } = node.ledger;
    this.seen.handBacks++;
    if (available < leastReserve(TARIFF))
      this.violations.push(`${node.id} has only ${available} to report with`);
    node.ledger.beginCall(available, 0);
    this.#charge(node, Math.min(available, node.context + node.fresh + 500));
    this.#settle(node);
  }

  #close(parent: Node, id: string, spent: number | undefined): void {
    const child = parent.children.get(id);
    parent.ledger.close(id, spent);
    parent.children.delete(id);
    if (!child?.node) return;
    child.node.reports++;
    parent.unread++;
    parent.fresh += 500;
  }

  #settle(node: Node, known = true): void {
    const { parent } = node;
    const spent = known ? node.ledger.committed : undefined;
    node.phase = 'done';
    if (parent) this.#signal(parent, () => this.#close(parent, node.id, spent));
  }

  /** The call in flight is billed in full, the parent may or may not be able to query it, and its orphans stop. */
  #kill(node: Node): void {
    if (!node.parent || node.phase === 'done') return;
    this.seen.deaths++;
    if (node.phase === 'calling') this.#charge(node, node.ledger.state.hold);
    this.#settle(node, this.#chance(0.7));
    for (const { node: orphan } of node.children.values()) {
      if (!orphan) continue;
      orphan.reports++;
      this.#signal(orphan, () => this.#handBack(orphan));
    }
  }

  #balance(node: Node): void {
    const patience = this.#scenario.deadlines ? 40 : Infinity;
    while (node.phase !== 'done') {
      const working = node.phase !== 'ready' || this.#canAct(node);
      const moves = node.ledger.balance({ now: this.#now, patience, working, yielding: false });
      for (const move of moves) this.#take(node, move);
      if (node.ledger.free < 0) this.violations.push(`${node.id} gave away its reserve`);
      if (moves.length === 0) return;
    }
  }

  #take(node: Node, move: Move): void {
    if (move.kind === 'answered') return;
    if (move.kind === 'draw') {
      this.seen.draws++;
      return this.#signal(node.parent!, () => node.parent!.ledger.receiveDraw(node.id, move.draw, this.#now));
    }
    const child = node.children.get(move.child)!;
    if (move.kind === 'opened') child.node = this.#start(move.child, node, move.granted, child.ceiling);
    if (move.kind === 'declined') {
      this.seen.declined++;
      node.children.delete(move.child);
    }
    if (move.kind === 'grant') {
      if (move.grant.refused) this.seen.refusals++;
      this.#signal(child.node!, () => child.node!.ledger.receiveGrant(move.grant));
    }
  }
}
