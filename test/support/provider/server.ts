import { once } from 'node:events';
import { createServer, STATUS_CODES, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { answerFor } from './answer.ts';
import { anthropic } from './anthropic.ts';
import { chat } from './chat.ts';
import { Meter } from './meter.ts';
import { ProviderRequest } from './request.ts';
import { responses } from './responses.ts';
import {
  FORMATS,
  type HttpError,
  type ReplyOptions,
  type Respond,
  type Tokens,
  type WireEvent,
} from './types.ts';
import { parseBody, validate } from './validate.ts';

const WIRES = { anthropic, responses, chat };
const FREE: Tokens = { input: 0, cachedInput: 0, cacheWrite: 0, output: 0 };

export interface ProviderOptions {
  respond: Respond;
  /** Tokens for every four bytes of text. Default: 1. */
  density?: number;
  /** A longer prompt is refused. */
  window?: number;
  /** Whether prefixes are cached. Default: false. */
  caching?: boolean;
  /** With false, the log drops a request's body, messages and reply once the handler has answered. */
  keepBodies?: boolean;
  port?: number;
}

export interface Bill extends Tokens {
  /** At the default weights: all but cached input. */
  weighted: number;
}

export function billOf(requests: readonly ProviderRequest[]): Bill {
  const sum = (key: keyof Tokens) => requests.reduce((total, request) => total + request.billed[key], 0);
  const [input, cacheWrite, output] = [sum('input'), sum('cacheWrite'), sum('output')];
  return {
    input,
    cachedInput: sum('cachedInput'),
    cacheWrite,
    output,
    weighted: input + cacheWrite + output,
  };
}

function encode({ data }: WireEvent): string {
  if (data === '[DONE]') return 'data: [DONE]\n\n';
  return `${typeof data.type === 'string' ? `event: ${data.type}\n` : ''}data: ${JSON.stringify(data)}\n\n`;
}

/** A strict model provider on loopback, with a log and a bill of its own. */
export class Provider {
  readonly requests: ProviderRequest[] = [];
  /** Malformed requests, and what the handler threw. A healthy run has none. */
  readonly problems: unknown[] = [];
  readonly meter: Meter;
  /** May be replaced while the provider runs. */
  respond: Respond;
  readonly #options: ProviderOptions;
  readonly #server = createServer({ keepAliveTimeout: 0, requestTimeout: 0 }, (incoming, response) => {
    this.#serve(incoming, response).catch(() => response.destroy());
  });

  constructor(options: ProviderOptions) {
    this.#options = options;
    this.respond = options.respond;
    this.meter = new Meter(options.density ?? 1);
  }

  static async start(options: ProviderOptions): Promise<Provider> {
    const provider = new Provider(options);
    await once(
      provider.#server.listen({ host: '127.0.0.1', port: options.port ?? 0, backlog: 4096 }),
      'listening',
    );
    return provider;
  }

  /** The base URL for all three formats. It ends in `/v1`. */
  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  get bill(): Bill {
    return billOf(this.requests);
  }

  /** The requests of the agents whose task contains this text. */
  requestsFor(task: string): ProviderRequest[] {
    return this.requests.filter((request) => request.task.includes(task));
  }

  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.#server.close(resolve));
    this.#server.closeAllConnections();
    await closed;
  }

  async #serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const format = FORMATS.find((name) => WIRES[name].path === incoming.url?.split('?')[0]);
    if (!format) return void response.writeHead(404).end();
    const json = await text(incoming);
    const request = new ProviderRequest(this.requests.length, format, incoming.headers);
    this.requests.push(request);
    response.once('close', () => {
      request.closedAt = Date.now();
      if (request.outcome === 'open') request.outcome = 'abandoned';
    });

    try {
      const error = this.#admit(request, json);
      request.reply = error ? { error } : await this.respond(request);
      const reply = typeof request.reply === 'string' ? { text: request.reply } : request.reply;
      if (reply.error) this.#refuse(request, response, reply.error);
      else await this.#answer(request, response, reply);
    } catch (problem) {
      this.problems.push(problem);
      this.#refuse(request, response, { status: 400, message: String(problem) });
    }
    if (this.#options.keepBodies === false) {
      request.body = request.reply = undefined;
      request.prompt = { ...request.prompt, system: '', messages: [], tools: [] };
    }
  }

  /** The prompt is billed from here on, even if the client hangs up. */
  #admit(request: ProviderRequest, json: string): HttpError | undefined {
    const wire = WIRES[request.format];
    const { window = Infinity, caching } = this.#options;
    request.body = parseBody(json);
    request.prompt = wire.parse(request.body);
    validate(request.prompt);
    const blocks = this.meter.blocks(request.prompt);
    const tokens = (request.promptTokens = blocks.reduce((total, block) => total + block.tokens, 0));
    if (tokens > window) return wire.tooLong(tokens, window);
    const cached = caching ? this.meter.cache(request.format, blocks, request.toolChoice) : FREE;
    request.billed = { ...FREE, ...cached, input: tokens - cached.cachedInput - cached.cacheWrite };
    return undefined;
  }

  #refuse(request: ProviderRequest, response: ServerResponse, error: HttpError): void {
    request.billed = { ...FREE };
    request.outcome = 'refused';
    request.status = error.status;
    response.writeHead(error.status, { 'content-type': 'application/json', ...error.headers });
    response.end(
      JSON.stringify(WIRES[request.format].error({ message: STATUS_CODES[error.status], ...error })),
    );
  }

  async #answer(request: ProviderRequest, response: ServerResponse, reply: ReplyOptions): Promise<void> {
    const wire = WIRES[request.format];
    const answer = answerFor(request, reply, this.meter);
    const usage = answer.usage as Tokens;
    if (reply.usage === null) answer.usage = undefined;
    const finish = (body: string) => {
      if (request.outcome !== 'open') return;
      request.billed = usage;
      request.outcome = 'answered';
      response.end(body);
    };

    request.status = 200;
    if (!request.body.stream) {
      if (!wire.whole) throw new Error(`${request.format} is only served as a stream`);
      response.setHeader('content-type', 'application/json');
      return finish(JSON.stringify(wire.whole(answer)));
    }

    response.setHeader('content-type', 'text/event-stream');
    request.billed = { ...usage, output: 0 };
    const { pace, fault, faultAfter = 1 } = reply;
    const events = [...wire.events(answer, request.body)];
    const deltas = Math.min(
      fault ? faultAfter : Infinity,
      events.filter((event) => event.delta !== undefined).length,
    );
    let sent = 0;
    let pending = '';
    for (const event of events) {
      if (fault && sent === deltas) break;
      if (event.delta !== undefined) {
        if (pace) {
          response.write(pending);
          pending = '';
          await (typeof pace === 'number' ? sleep(pace) : pace(sent));
          if (request.outcome !== 'open') return;
        }
        sent++;
        request.billed.output += this.meter.count(event.delta);
      }
      pending += encode(event);
    }
    if (!fault) return finish(pending);
    if (fault === 'stall') return void response.write(pending);

    request.outcome = 'faulted';
    if (fault === 'cut') return void response.write(pending, () => response.destroy());
    const overloaded = wire.error({ status: 529, message: 'Overloaded' });
    const data =
      request.format === 'responses' ? { type: 'error', sequence_number: sent, ...overloaded } : overloaded;
    response.end(pending + (fault === 'error' ? encode({ data }) : ''));
  }
}
