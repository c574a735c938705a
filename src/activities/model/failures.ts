import { AISDKError } from '@ai-sdk/provider';
import type { Failure } from '../../core/activity-types.ts';
import { messageOf } from '../../core/errors.ts';
import { safeMessage } from '../redaction.ts';

/** How far a call had got. `streaming` means that the provider had begun to give content. */
export type Stage = 'preparing' | 'connecting' | 'accepted' | 'streaming';

/** A call that we gave up on ourselves. */
export class Interrupted extends Error {
  readonly retryAfter: number | undefined;

  constructor(message: string, retryAfter?: number) {
    super(message);
    this.retryAfter = retryAfter;
  }
}

interface ProviderError {
  statusCode?: number;
  responseHeaders?: Record<string, string>;
  responseBody?: string;
  isRetryable?: boolean;
  code?: unknown;
  type?: unknown;
  error?: unknown;
  cause?: unknown;
}

const OVERFLOW =
  /context_length_exceeded|prompt is too long|maximum context length|context window|context limit|input is too long|input token count.*exceeds|request_too_large/i;
const NO_QUOTA = /insufficient_quota|credit balance is too low|billing_hard_limit/i;
const NEVER_SENT = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
const NETWORK = /^(ECONN|ETIMEDOUT|EPIPE|UND_ERR)/;
/** A gateway gave up waiting, so the model behind it may have run. */
const TIMEOUTS = [408, 504, 524];

function chainOf(error: unknown): ProviderError[] {
  const chain: ProviderError[] = [];
  for (let link = error; typeof link === 'object' && link !== null && chain.length < 5;) {
    chain.push(link);
    link = (link as ProviderError).cause ?? (link as ProviderError).error;
  }
  return chain;
}

function retryAfterOf(headers: Record<string, string> = {}): number | undefined {
  const told = headers['retry-after'] ?? '';
  const waits = [
    parseFloat(headers['retry-after-ms'] ?? ''),
    /^[\d.]+$/.test(told) ? Number(told) * 1000 : Date.parse(told) - Date.now(),
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}

/** The one place that decides what a provider's failure means, and whether the attempt may have been billed. */
export function classify(error: unknown, stage: Stage, secrets: string[]): Failure & { billed: boolean } {
  const chain = chainOf(error);
  const http = chain.find(({ statusCode = 0 }) => statusCode >= 400);
  const status = http?.statusCode ?? 0;
  const codes = chain.map(({ code }) => (typeof code === 'string' ? code : ''));
  const evidence = [
    ...chain.flatMap((link) => [messageOf(link), link.type, link.responseBody]),
    ...codes,
  ].join(' ');
  const said = safeMessage(chain.find((link) => 'message' in link) ?? error, secrets);
  const failure = (
    cause: Failure['cause'],
    text: string,
    billed: boolean,
    retryAfter?: number,
  ): Failure & { billed: boolean } => ({
    kind: 'failure',
    cause,
    error: text,
    billed,
    retryAfter,
  });
  const label = http ? ` (HTTP ${status})` : '';
  const started = stage === 'streaming';

  if (error instanceof Interrupted)
    return failure('transient', error.message, stage !== 'preparing', error.retryAfter);
  if (stage === 'preparing') return failure('fatal', `The call could not be made: ${said}`, false);
  if (NO_QUOTA.test(evidence))
    return failure('fatal', `The provider's account has no quota or credit left${label}: ${said}`, started);
  // The provider's own words are left out, as they may quote the key.
  if (status === 401)
    return failure('fatal', `The provider refused the API key: authentication failed${label}.`, started);
  if (status === 413 || (status !== 429 && status < 500 && OVERFLOW.test(evidence))) {
    return failure('overflow', `The request is too long for the model${label}: ${said}`, started);
  }
  if (stage === 'connecting' && http) {
    const passing = status >= 500 || [408, 409, 429].includes(status);
    const what =
      status === 429
        ? "The provider's rate limit was reached"
        : passing
          ? 'The provider failed'
          : 'The provider refused the request';
    return failure(
      passing ? 'transient' : 'fatal',
      `${what}${label}: ${said}`,
      TIMEOUTS.includes(status),
      retryAfterOf(http.responseHeaders),
    );
  }
  if (stage !== 'connecting') return failure('transient', `The provider's stream failed: ${said}`, true);
  if (codes.some((code) => NEVER_SENT.test(code)))
    return failure('transient', `The provider cannot be reached: ${said}`, false);
  if (codes.some((code) => NETWORK.test(code)) || chain.some((link) => link.isRetryable || link.statusCode)) {
    return failure('transient', `The connection to the provider failed: ${said}`, true);
  }
  // The AI SDK's own errors at this stage are about the request, which it then never sent.
  return failure('fatal', `The model failed: ${said}`, !AISDKError.isInstance(error));
}
