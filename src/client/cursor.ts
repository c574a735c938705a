import * as z from 'zod/mini';
import { SubagentsError } from '../core/errors.ts';

const place = z.object({
  /** The number of the agent's next event. */
  event: z.number(),
  /** The model call in flight, and how much of its text has been given. */
  call: z.optional(z.number()),
  offset: z.optional(z.number()),
  /** Its assignment is over, though its parent has yet to say so. */
  done: z.optional(z.boolean()),
  /** Events from before this time are followed but not given. */
  since: z.optional(z.number()),
  /** On the thread: what tells it from another of its id. */
  tag: z.optional(z.string()),
});

const cursor = z.union([
  z.object({ message: z.string() }),
  z.object({ places: z.array(z.tuple([z.string(), place])) }),
]);

export type Place = z.infer<typeof place>;

/** A message's place in its thread, or the place of each open agent by its id without the thread's. */
export type Cursor = z.infer<typeof cursor>;

export function encodeCursor(value: Cursor): string {
  return Buffer.from(JSON.stringify(value)).toString('base64url');
}

export function decodeCursor(text: string): Cursor {
  try {
    return cursor.parse(JSON.parse(Buffer.from(text, 'base64url').toString()));
  } catch {
    throw new SubagentsError('invalid_input', 'The cursor is not one that a turn or an event gave.');
  }
}
