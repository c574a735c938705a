import { KIB, MIB } from './limits.ts';
import { byteLength, formatNumber, jsonBytes } from './text.ts';
import { CHILD_WORKFLOW, THREAD_WORKFLOW } from './views.ts';

const MAX_CONTEXT_BYTES = 16 * KIB;
/** Under Temporal's 2 MiB for a payload, with room for a codec. */
const MAX_ESCAPED_BYTES = 1.4 * MIB;

/** Says why a text cannot be taken as a message or a task, if it cannot. */
export function textProblem(what: string, text: string, max: number, limit: string): string | undefined {
  if (!/\S/.test(text)) return `The ${what} is empty.`;
  if (text.length > max || byteLength(text) > max) {
    return `The ${what} is too large: the limit is ${formatNumber(max)} bytes (${limit}). Shorten it, or put the text in a file and refer to that.`;
  }
  if (text.length * 6 > MAX_ESCAPED_BYTES && jsonBytes(text) > MAX_ESCAPED_BYTES) {
    return `The ${what} is too large: as JSON, with its escapes, it passes ${formatNumber(MAX_ESCAPED_BYTES)} bytes.`;
  }
  return undefined;
}

export function messageProblem(text: string, hasFiles: boolean, max: number): string | undefined {
  return hasFiles && text === '' ? undefined : textProblem('message', text, max, 'maxMessageBytes');
}

export function taskProblem(
  { task, handoff }: { task: string; handoff?: string },
  max: number,
): string | undefined {
  return (
    textProblem('task', task, max, 'maxTaskBytes') ??
    (handoff?.trim() ? textProblem('handoff', handoff, max, 'maxTaskBytes') : undefined)
  );
}

export function contextProblem(context: unknown): string | undefined {
  if (jsonBytes(context) <= MAX_CONTEXT_BYTES) return undefined;
  return `The context is too large: the limit is ${formatNumber(MAX_CONTEXT_BYTES)} bytes of JSON. Keep ids in it, and look the rest up on the worker.`;
}

/** Children's ids start with it, and Temporal's SQL stores hold ids of 255 characters. */
const MAX_THREAD_ID = 140;

export function threadIdProblem(id: unknown): string | undefined {
  if (typeof id !== 'string' || id.trim() === '') return 'The thread id is empty.';
  return id.length > MAX_THREAD_ID
    ? `The thread id is too long: the limit is ${MAX_THREAD_ID} characters.`
    : undefined;
}

/** A message must not start a thread under another workflow's id. Even a finished child needs its own, for a follow-up. */
export function workflowTypeProblem(id: string, type: string, howToWriteToChild: string): string | undefined {
  if (type === THREAD_WORKFLOW) return undefined;
  return type === CHILD_WORKFLOW
    ? `"${id}" is not a thread, but a sub-agent. Write to it with ${howToWriteToChild}.`
    : `"${id}" is not a thread, but a workflow of the type ${type}.`;
}
