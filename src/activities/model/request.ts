import type { LanguageModelV4, LanguageModelV4CallOptions, LanguageModelV4Message } from '@ai-sdk/provider';
import { Context } from '@temporalio/activity';
import { setTimeout as pause } from 'node:timers/promises';
import type { AgentDefinition } from '../../agents/definitions.ts';
import type { ModelInput } from '../../core/activity-types.ts';
import { ContextLog, type ContextRef } from '../../core/context-log.ts';
import { hash } from '../../core/hash.ts';
import type { Head, Message, UserPart } from '../../core/messages.ts';
import { attachedText, missingFile } from '../../core/prompts/notices.ts';
import { ask } from '../../core/views.ts';
import { isText, type Files } from '../files.ts';
import { callerExecution, type Host } from '../host.ts';
import { wireOptions } from './provider-options.ts';

/** The messages that a reference names, from this worker's cache or else from the workflow. */
export async function loadContext(
  { contexts }: Host,
  wanted: ContextRef,
  signal: AbortSignal,
): Promise<{ log: ContextLog; missed: boolean }> {
  const { workflowId, runId } = callerExecution();
  const cached = contexts.get(workflowId) ?? new ContextLog();
  if (cached.has(wanted)) return { log: cached.prefix(wanted.length), missed: false };

  const { client } = Context.current();
  const request = { wanted, known: cached.ref };
  const tail = await client.withAbortSignal(signal, () =>
    ask(client.workflow.getHandle(workflowId, runId), 'context', request, () => pause(50)),
  );
  const log = tail && cached.extend(tail);
  if (!log?.has(wanted)) throw new Error('the workflow no longer holds this request');
  contexts.set(workflowId, log);
  return { log, missed: true };
}

type UserContent = Extract<LanguageModelV4Message, { role: 'user' }>['content'];

function userPart(part: UserPart, files: Files): UserContent[number] {
  if (part.type === 'text') return part;
  const name = part.filename ?? part.mediaType;
  const data = files.get(part)?.data;
  if (!data) return { type: 'text', text: missingFile(name, part.withheld?.cause ?? '') };
  if (isText(part)) return { type: 'text', text: attachedText(name, new TextDecoder().decode(data)) };
  return { type: 'file', mediaType: part.mediaType, filename: part.filename, data: { type: 'data', data } };
}

function promptMessage(message: Message, files: Files): LanguageModelV4Message {
  if (message.role === 'system') return { role: 'system', content: message.content };
  if (message.role !== 'user') return message as LanguageModelV4Message;
  return { role: 'user', content: message.content.map((part) => userPart(part, files)) };
}

export function callOptions(
  input: ModelInput,
  {
    agent,
    model,
    messages,
    files,
  }: { agent: AgentDefinition; model: LanguageModelV4; messages: Message[]; files: Files },
): LanguageModelV4CallOptions {
  const { cacheMark, ...wire } = wireOptions(
    model,
    agent.providerOptions,
    input.outputCap,
    hash(callerExecution().workflowId),
  );
  const prompt = messages.map((message) => promptMessage(message, files));
  // The instructions; the end of the previous request, which may be too far back to be found unaided; and this one's.
  const previousEnd = prompt.findLastIndex((message) => message.role === 'assistant') - 1;
  for (const index of cacheMark ? [0, previousEnd, prompt.length - 1] : []) {
    const message = prompt[index];
    if (message) prompt[index] = { ...message, providerOptions: cacheMark };
  }
  const tools = (messages[0] as Head).tools.map(({ name, description, inputSchema }) => ({
    type: 'function' as const,
    name,
    description,
    inputSchema,
  }));
  return {
    ...wire,
    prompt,
    ...(tools.length > 0 && { tools, toolChoice: { type: input.purpose === 'step' ? 'auto' : 'none' } }),
  };
}
