export type ErrorCode =
  | 'invalid_config'
  | 'invalid_input'
  | 'unknown_agent'
  | 'unknown_thread'
  | 'unknown_child'
  | 'unknown_approval'
  | 'rejected'
  | 'thread_ended'
  | 'unreachable';

/** A mistake or condition that the caller can act on. Its message says all there is to say. */
export class SubagentsError extends Error {
  override readonly name = 'SubagentsError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

export function messageOf(error: unknown): string {
  const message = (error as { message?: unknown } | null | undefined)?.message;
  return typeof message === 'string' && message !== '' ? message : String(error);
}
