import type { Payload, PayloadCodec, SerializationContext } from '@temporalio/common';

/** A payload that matches `pattern`, as it is about to leave a worker or has just reached one. */
export interface Boundary {
  side: 'leaving' | 'arriving';
  pattern: string;
}

/**
 * A codec sees everything that passes between a worker and the server, so one that never returns holds a tree at an
 * exact point. One kill then catches many trees, each at its own.
 */
export function freezingCodec(
  boundaries: Record<string, Boundary>,
  onFrozen: (threadId: string) => void,
): PayloadCodec {
  const on = (side: Boundary['side']) => async (payloads: Payload[], context?: SerializationContext) => {
    const [threadId = ''] = context?.workflowId?.split('~') ?? [];
    const boundary = boundaries[threadId];
    const reached =
      boundary?.side === side &&
      payloads.some(({ data }) => new RegExp(boundary.pattern).test(Buffer.from(data ?? []).toString()));
    if (!reached) return payloads;
    onFrozen(threadId);
    return new Promise<never>(() => {});
  };
  return { encode: on('leaving'), decode: on('arriving') };
}
