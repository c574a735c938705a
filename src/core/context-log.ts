import { hash } from './hash.ts';
import type { Message } from './messages.ts';
import { byteLength } from './text.ts';

/** Names the first `length` messages of a log, exactly. */
export interface ContextRef {
  length: number;
  hash: string;
}

/** Messages, and the prefix that they follow. */
export interface ContextTail {
  after: ContextRef;
  messages: Message[];
}

export const EMPTY_REF: ContextRef = { length: 0, hash: '' };

interface Link {
  message: Message;
  hash: string;
  /** Of the log up to and with this message. */
  bytes: number;
}

/** An immutable, hash-chained list of messages: what a workflow and a worker's cache agree on. */
export class ContextLog {
  private readonly links: readonly Link[];

  constructor(links: readonly Link[] = []) {
    this.links = links;
  }

  get ref(): ContextRef {
    return this.refAt(this.links.length);
  }

  get bytes(): number {
    return this.bytesAt(this.links.length);
  }

  get messages(): Message[] {
    return this.links.map((link) => link.message);
  }

  bytesAt(length: number): number {
    return this.links[length - 1]?.bytes ?? 0;
  }

  has(ref: ContextRef): boolean {
    return ref.length <= this.links.length && this.refAt(ref.length).hash === ref.hash;
  }

  prefix(length: number): ContextLog {
    return length === this.links.length ? this : new ContextLog(this.links.slice(0, length));
  }

  with(messages: Message[]): ContextLog {
    const links = [...this.links];
    for (const message of messages) {
      const last = links.at(-1);
      const json = JSON.stringify(message);
      links.push({
        message,
        hash: hash(`${last?.hash ?? ''}:${hash(json)}`),
        bytes: (last?.bytes ?? 0) + byteLength(json),
      });
    }
    return new ContextLog(links);
  }

  /** What someone lacks who has `known`: all of it, if that is no prefix of this log. */
  tail(known: ContextRef): ContextTail {
    const after = this.has(known) ? known : EMPTY_REF;
    return { after, messages: this.links.slice(after.length).map((link) => link.message) };
  }

  /** Undefined if the tail follows something that this log does not hold. */
  extend(tail: ContextTail): ContextLog | undefined {
    return this.has(tail.after) ? this.prefix(tail.after.length).with(tail.messages) : undefined;
  }

  private refAt(length: number): ContextRef {
    return { length, hash: this.links[length - 1]?.hash ?? '' };
  }
}
