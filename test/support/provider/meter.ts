import { hash } from 'node:crypto';
import type { Format, Message, Prompt, Tokens } from './types.ts';

const MESSAGE_TOKENS = 4;
const FILE_TOKENS = 1_000;
const SHORTEST_CACHED_PREFIX = 1_024;

interface Block {
  text: string;
  tokens: number;
  breakpoint?: boolean;
}

const contentOf = ({ text, callId = '', toolCalls = [], reasoning = [] }: Message) =>
  reasoning.map((part) => part.text).join('') +
  text +
  callId +
  toolCalls.map((call) => call.name + call.arguments).join('');

/** The provider's own count. It goes by UTF-8 bytes, so other scripts cost more than Latin, as they really do. */
export class Meter {
  readonly #bytesPerToken: number;
  readonly #cache = new Set<string>();

  constructor(density: number) {
    this.#bytesPerToken = 4 / density;
  }

  count(text: string): number {
    return Math.ceil(Buffer.byteLength(text) / this.#bytesPerToken);
  }

  /** The longest start of the text that counts as no more than `tokens`. */
  fit(text: string, tokens: number): string {
    if (this.count(text) <= tokens) return text;
    const room = new Uint8Array(Math.floor(tokens * this.#bytesPerToken));
    return text.slice(0, new TextEncoder().encodeInto(text, room).read);
  }

  blocks({ tools, system, systemBreakpoint, messages }: Prompt): Block[] {
    const head = (tools.length > 0 ? JSON.stringify(tools) : '') + system;
    return [
      { text: head, tokens: this.count(head), breakpoint: systemBreakpoint },
      ...messages.map((message) => {
        const text = contentOf(message);
        const tokens = this.count(text) + MESSAGE_TOKENS + (message.file ? FILE_TOKENS : 0);
        return { text, tokens, breakpoint: message.breakpoint };
      }),
    ];
  }

  /** OpenAI caches every prefix for nothing. Anthropic caches up to a breakpoint, and bills the write. */
  cache(format: Format, blocks: Block[], toolChoice: string): Pick<Tokens, 'cachedInput' | 'cacheWrite'> {
    const explicit = format === 'anthropic';
    const reach = explicit ? blocks.findLastIndex((block) => block.breakpoint) + 1 : blocks.length;
    let key: string = format;
    let length = 0;
    let read = 0;
    for (const [index, block] of blocks.slice(0, reach).entries()) {
      key = hash('sha1', key + (explicit && index === 1 ? toolChoice : '') + block.text);
      length += block.tokens;
      if (length < SHORTEST_CACHED_PREFIX) continue;
      if (this.#cache.has(key)) read = length;
      else if (!explicit || block.breakpoint) this.#cache.add(key);
    }
    return {
      cachedInput: read,
      cacheWrite: explicit && length >= SHORTEST_CACHED_PREFIX ? length - read : 0,
    };
  }
}
