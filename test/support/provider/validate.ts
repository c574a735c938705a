import { Refusal, type Body, type Prompt } from './types.ts';

export function parseBody(json: string): Body {
  // A lone surrogate can only arrive as an escape, so most bodies skip the slow check.
  if (!/\\ud[89a-f]/i.test(json)) return JSON.parse(json);
  return JSON.parse(json, (_key, value) => {
    if (typeof value === 'string' && !value.isWellFormed())
      throw new Refusal('a string has a lone surrogate');
    return value;
  });
}

/** The rules that every real provider has. */
export function validate({ messages, tools }: Prompt): void {
  if (messages[0]?.role !== 'user') throw new Refusal('the first message must be from the user');
  if (messages.at(-1)?.role === 'assistant')
    throw new Refusal('the last message must not be from the assistant');
  for (const { name } of tools)
    if (!/^[\w-]{1,64}$/.test(name)) throw new Refusal(`invalid tool name ${name}`);
  if (new Set(tools.map((tool) => tool.name)).size < tools.length)
    throw new Refusal('tool names must be unique');

  let open: string[] = [];
  const requireAnswers = () => {
    if (open.length > 0) throw new Refusal(`tool calls have no result right after them: ${open.join(', ')}`);
  };
  for (const { role, text, file, callId = '', toolCalls = [] } of messages) {
    if (role === 'tool') {
      if (!open.includes(callId)) throw new Refusal(`the result for ${callId} answers no open tool call`);
      open.splice(open.indexOf(callId), 1);
      continue;
    }
    requireAnswers();
    if (!text.trim() && !file && toolCalls.length === 0) throw new Refusal(`a ${role} message is empty`);
    open = toolCalls.map((call) => call.id);
  }
  requireAnswers();
}
