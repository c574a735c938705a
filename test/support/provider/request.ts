import type { IncomingHttpHeaders } from 'node:http';
import type { Body, Format, Message, Prompt, Reply, Tokens } from './types.ts';

/** A child's result, as a model sees it. */
export interface Frame {
  id: string;
  agent: string;
  status: string;
  stopReason: string;
  /** All that stands between the frame's marks. */
  text: string;
}

function framesIn(messages: Message[]): Frame[] {
  return messages
    .filter((message) => message.role !== 'assistant')
    .flatMap((message) => [
      ...message.text.matchAll(/<subagent_result (id=[^>]*)>(.*?)<\/subagent_result>/gs),
    ])
    .map(([, attributes = '', text = '']) => {
      const read = (name: string) => new RegExp(`\\b${name}="([^"]*)"`).exec(attributes)?.[1] ?? '';
      return {
        id: read('id'),
        agent: read('agent'),
        status: read('status'),
        stopReason: read('stop_reason'),
        text,
      };
    });
}

const textsOf = (messages: Message[]) => messages.map((message) => message.text);

/** One request: what a handler is given, and then the provider's record of it. */
export class ProviderRequest {
  /** Its place in the log, from 0. */
  readonly index: number;
  readonly format: Format;
  readonly headers: IncomingHttpHeaders;
  readonly receivedAt = Date.now();
  body: Body;
  prompt: Prompt = { system: '', messages: [], tools: [], toolChoice: 'auto' };
  /** The provider's count of the whole prompt, cached or not. */
  promptTokens = 0;

  reply?: Reply;
  /** The HTTP status, once it is sent. */
  status?: number;
  billed: Tokens = { input: 0, cachedInput: 0, cacheWrite: 0, output: 0 };
  /** `abandoned` means that the client hung up first. */
  outcome: 'open' | 'answered' | 'refused' | 'faulted' | 'abandoned' = 'open';
  /** When the response ended, or its connection closed. */
  closedAt?: number;

  constructor(index: number, format: Format, headers: IncomingHttpHeaders) {
    this.index = index;
    this.format = format;
    this.headers = headers;
  }

  get system(): string {
    return this.prompt.system;
  }
  get messages(): Message[] {
    return this.prompt.messages;
  }
  /** The names of the tools on offer. */
  get tools(): string[] {
    return this.prompt.tools.map((tool) => tool.name);
  }
  get toolChoice(): string {
    return this.prompt.toolChoice;
  }
  get maxTokens(): number | undefined {
    return this.prompt.maxTokens;
  }
  /** The first user message: a child's task, or a thread's first message. */
  get task(): string {
    return this.messages[0]?.text ?? '';
  }
  /** 1 for an agent's first call, and one more for each reply of the model in its context. */
  get step(): number {
    return this.messages.filter((message) => message.role === 'assistant').length + 1;
  }
  /** The text of all messages, without the system prompt. */
  get text(): string {
    return textsOf(this.messages).join('\n');
  }
  /** The messages after the model's last reply. */
  get newMessages(): Message[] {
    return this.messages.slice(this.messages.findLastIndex((message) => message.role === 'assistant') + 1);
  }
  get newText(): string {
    return textsOf(this.newMessages).join('\n');
  }
  /** The results of the tool calls in the model's last reply. */
  get toolResults(): string[] {
    return textsOf(this.newMessages.filter((message) => message.role === 'tool'));
  }
  /** Children's results in the whole context, blocking and background. */
  get results(): Frame[] {
    return framesIn(this.messages);
  }
  get newResults(): Frame[] {
    return framesIn(this.newMessages);
  }
  /** The runtime's notices since the model's last reply. */
  get notices(): string[] {
    return textsOf(this.newMessages).filter((text) => text.startsWith('<runtime_notice'));
  }
  get isReport(): boolean {
    return this.newText.includes('Write your report now');
  }
}
