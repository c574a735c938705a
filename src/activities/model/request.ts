import type { LanguageModelV4, LanguageModelV4CallOptions, LanguageModelV4Message } from '@ai-sdk/provider';
import { Context } from '@temporalio/activity';
import { setTimeout as pause } from 'node:timers/promises';
import type { AgentDefinition, Scope } from '../../agents/definitions.ts';
import type { ModelInput } from '../../core/activity-types.ts';
import { ContextLog, type ContextRef } from '../../core/context-log.ts';
import { hash } from '../../core/hash.ts';
import type { Head, Message, UserPart } from '../../core/messages.ts';
import { attachedText, missingFile } from '../../core/prompts/notices.ts';
import { ask } from '../../core/views.ts';
import { isText, readFile } from '../files.ts';
import { callerExecution, scopeOf, type Host } from '../host.ts';
import { safeMessage } from '../redaction.ts';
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

async function userPart(host: Host, part: UserPart, scope: Scope): Promise<UserContent[number]> {
  if (part.type === 'text') return part;
  const name = part.filename ?? part.mediaType;
  try {
    const { data } = await readFile(host, part, scope);
    if (isText(part)) return { type: 'text', text: attachedText(name, new TextDecoder().decode(data)) };
    return { type: 'file', mediaType: part.mediaType, filename: part.filename, data: { type: 'data', data } };
  } catch (error) {
    return { type: 'text', text: missingFile(name, safeMessage(error)) };
  }
}

async function promptOf(host: Host, messages: Message[], scope: Scope): Promise<LanguageModelV4Message[]> {
  const prompt: LanguageModelV4Message[] = [];
  for (const message of messages) {
    if (message.role === 'system') prompt.push({ role: 'system', content: message.content });
    else if (message.role === 'user' && message.content.some((part) => part.type === 'file')) {
      prompt.push({
        role: 'user',
        content: await Promise.all(message.content.map((part) => userPart(host, part, scope))),
      });
    } else prompt.push(message as LanguageModelV4Message);
  }
  return prompt;
}

export async function callOptions(
  host: Host,
  input: ModelInput,
  { agent, model, messages }: { agent: AgentDefinition; model: LanguageModelV4; messages: Message[] },
): Promise<LanguageModelV4CallOptions> {
  const { cacheMark, ...wire } = wireOptions(
    model,
    agent.providerOptions,
    input.outputCap,
    hash(callerExecution().workflowId),
  );
  const prompt = await promptOf(host, messages, scopeOf(input));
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
